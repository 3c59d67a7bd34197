/* moved */
#include "session/survey.h"
