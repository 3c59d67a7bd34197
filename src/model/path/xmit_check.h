/* moved */
#include "model/packet/xmit_check.h"
