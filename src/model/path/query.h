/* moved */
#include "model/kinds/step.h"
