/* moved */
#include "model/features/finding.h"
