// The earlier home of ComposeAccents and FoldCase.
#pragma once

#include "base/unicode.h"
