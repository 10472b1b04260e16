// The earlier home of ForEachUntrimmedLine.
#pragma once

#include "base/lines.h"
