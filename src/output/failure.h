/* moved */
#include "output/result.h"
