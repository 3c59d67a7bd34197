/* moved */
#include "model/net/device.h"
