/* moved */
#include "model/features/rules.h"
