/* moved */
#include "model/features/feature.h"
