/* moved */
#include "model/net/catalog.h"
