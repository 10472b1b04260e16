# Sourced by a script after it has set its defaults: takes the leading options off "$@".
#
#   --num-jobs 4, --num-jobs=4   set $num_jobs, which must exist; dots in a name count as dashes
#   --config FILE                assignments in shell syntax, which the command line overrides
#   --help                       prints $usage or $help_message
#
# The folders that a script is given must hold only plain settings; see check_settings.
#
# A default of true or false admits only those, and an integer default only integers: give an option that takes
# fractions a default such as 10.0.
# shellcheck shell=bash

_option_error() {
  printf '%s: error: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# _set_option OPTION VALUE. Its own variables begin with _, so that they hide none of the script's.
_set_option() {
  local _name=${1#--} _value=$2 _integer='^-?(0|[1-9][0-9]*)$'
  _name=${_name//[.-]/_}
  if [[ ! $_name =~ ^[a-z][A-Za-z0-9_]*$ || ! -v $_name ]]; then
    _option_error "there is no option $1; --help lists those that exist"
  fi
  if [[ ${!_name} == true || ${!_name} == false ]]; then
    _value=${_value,,}
    [[ $_value == true || $_value == false ]] || _option_error "$1 takes true or false, not '$2'"
  elif [[ ${!_name} =~ $_integer && ! $_value =~ $_integer ]]; then
    _option_error "$1 takes an integer, not '$2'"
  fi
  _option_values[$_name]=$_value
}

# Values wait here, so that each is checked against the default and applied after any --config.
declare -A _option_values=()
_option_files=()
while [[ ${1:-} == --?* || ${1:-} == -h ]]; do
  if [[ $1 == --help || $1 == -h ]]; then
    printf '%s\n' "${usage:-${help_message:-${0##*/} has no help text}}"
    exit 0
  fi
  if [[ $1 == *=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
  # A switch needs no value before another option or the end.
  _option=${1#--} _option=${_option//[.-]/_}
  if [[ $_option =~ ^[a-z][a-z0-9_]*$ && ${!_option:-} == false && ${2:---} == --* ]]; then set -- "$1" true "${@:2}"; fi
  (($# >= 2)) || _option_error "$1 needs a value"
  if [[ $1 != --config ]]; then
    _set_option "$1" "$2"
  elif [[ -n $2 ]]; then
    [[ -r $2 && ! -d $2 ]] || _option_error "cannot read the configuration file $2"
    _option_files+=("$2")
    _option_values[config]=$2
  fi
  shift 2
done
if [[ ${1:-} == -- ]]; then shift; fi

for _option in "${_option_files[@]}"; do
  _option_text=$(copy-text --print-args=false - <"$_option") || _option_error "cannot read the settings in $_option"
  eval "$_option_text" || _option_error "cannot use the settings in $_option"
done
for _option in "${!_option_values[@]}"; do printf -v "$_option" %s "${_option_values[$_option]}"; done
if declare -F check_settings >/dev/null; then check_settings "$@" "${_option_values[@]}"; fi
unset _option _option_text _option_files _option_values
unset -f _set_option _option_error
