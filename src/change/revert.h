/* moved */
#include "change/guarded.h"
