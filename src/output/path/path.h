/* moved */
#include "output/path.h"
