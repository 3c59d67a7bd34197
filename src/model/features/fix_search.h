/* moved */
#include "model/features/fix.h"
