/* moved */
#include "model/features/goal.h"
