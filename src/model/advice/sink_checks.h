/* moved */
#include "model/advice/bisect.h"
