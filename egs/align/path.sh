# Source this to have Jebena's programs, utils/ and steps/ on the PATH.
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"
