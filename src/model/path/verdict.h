/* moved */
#include "model/packet/reason.h"
