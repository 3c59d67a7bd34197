/* moved */
#include "model/net/route.h"
