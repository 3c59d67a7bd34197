/* moved */
#include "model/faults/fault.h"
