/* moved */
#include "model/features/limit.h"
