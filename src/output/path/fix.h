/* moved */
#include "output/fix.h"
