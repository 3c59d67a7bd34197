/* moved */
#include "model/kinds/kinds.h"
