/* moved */
#include "model/net/quirks.h"
