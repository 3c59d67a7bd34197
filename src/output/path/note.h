/* moved */
#include "output/reason.h"
