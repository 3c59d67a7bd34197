/* moved */
#include "output/device.h"
