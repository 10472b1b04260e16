# Options as absl and gflags spell them, for the recipes that stand in for other toolkits: --x v, --x=v, a bare --x
# or --nox for a switch, and files of such lines. In a name, - is the same as _.
# shellcheck shell=bash disable=SC2034

# flag has every value, and given those that somebody chose.
declare -A flag=() given=() flag_use=() flag_default=()
flag_names=() recipe_arguments=() trainer_arguments=()
flags_help=

# declare_flags <TABLE. Each line is a name, a default (- for none), a use and perhaps some help. A default of true or
# false admits only those, and an integer only integers. The uses are:
#   -           the recipe reads it
#   path        the same, and a relative one starts from the current folder
#   many        the same, and it may be repeated
#   STEP:NAME   options_for STEP gives it as --NAME
#   ignored     it cannot change a result here
#   fixed       any value but the default is refused
declare_flags() {
  local name default use help line
  while read -r name default use help; do
    [[ -n $name ]] || continue
    [[ $default != - ]] || default=
    flag[$name]=$default flag_default[$name]=$default flag_use[$name]=$use
    flag_names+=("$name")
    [[ $use != ignored && $use != fixed ]] || continue
    printf -v line '\n  %-32s %s' "--$name $default" "$help"
    flags_help+=$line
  done
}

is_switch() { [[ ${flag_default[$1]:-} =~ ^(true|false)$ ]]; }

# set_flag NAME VALUE
set_flag() {
  local name=$1 value=$2 integer='^-?(0|[1-9][0-9]*)$'
  if is_switch "$name"; then
    case ${value,,} in
      true | t | yes | 1) value=true ;;
      false | f | no | 0) value=false ;;
      *) die "--$name takes true or false, not '$value'" ;;
    esac
  elif [[ ${flag_default[$name]} =~ $integer && ! $value =~ $integer ]]; then
    die "--$name takes an integer, not '$value'"
  fi
  case ${flag_use[$name]} in
    fixed) [[ $value == "${flag[$name]}" ]] || die "--$name=$value is not supported; only '${flag[$name]}' is" ;;
    path) value=${value:+$(absolute "$value")} ;;
    many) value=${flag[$name]:+${flag[$name]} }$value ;;
  esac
  flag[$name]=$value given[$name]=1
}

# take_flags WORD...: the options of every recipe go to recipe_arguments, and --trainer.* to trainer_arguments.
take_flags() {
  local name
  while (($# > 0)); do
    [[ $1 == -?* ]] || die "'$1' is not an option; --help lists those that exist"
    name=${1%%=*} name=${name#-} name=${name#-} name=${name//-/_}
    [[ $name =~ ^[A-Za-z0-9_.]+$ ]] || die "expected --name=value, found '$1'"
    if [[ $1 == *=* ]]; then
      set -- "$name" "${1#*=}" "${@:2}"
    elif [[ $name == no?* && ! -v flag[$name] ]] && is_switch "${name#no}"; then
      name=${name#no}
      set -- "$name" false "${@:2}"
    elif { is_switch "$name" || [[ $name =~ ^(h|help|list_stages)$ ]]; } && [[ ${2:--} == -* ]]; then
      set -- "$name" true "${@:2}"
    fi
    [[ -v flag[$name] || $name =~ ^(h|help|list_stages|stage|stop_stage|corpus|work|nj|cmd|seed|precision|flags?file|trainer\..+)$ ]] ||
      die "the option --$name is not supported; --help lists those that are"
    [[ $# -ge 2 && $2 != --* ]] || die "--$name needs a value"
    case $name in
      h | help) recipe_arguments=(--help "${recipe_arguments[@]}") ;;
      list_stages | stage | stop_stage | corpus | work | nj | cmd | seed | precision) recipe_arguments+=("--$name" "$2") ;;
      trainer.*) trainer_arguments+=("--${name#trainer.}=$2") ;;
      flagfile | flagsfile) ;;
      *) set_flag "$name" "$2" ;;
    esac
    shift 2
  done
}

# take_flags_file FILE: a value may have quotes around it, and a comment after it.
take_flags_file() {
  local line number=0 encoding=utf-8
  [[ -r $1 && ! -d $1 ]] || die "cannot read the flags file $1"
  if [[ $(head -c 2 "$1" | od -An -tx1) =~ ff\ fe|fe\ ff ]]; then encoding=utf-16; fi
  iconv -f $encoding -t utf-8 "$1" >/dev/null || die "$1 is not UTF-8 text; save it as UTF-8"
  while read -r line || [[ -n $line ]]; do
    number=$((number + 1))
    [[ -n $line && $line != '#'* ]] || continue
    # Only a copy of the shell can add the place to an error.
    (take_flags "$line") || die "that is in $1, line $number"
    [[ ! $line =~ ^--?flags?file ]] || die "$1, line $number: a flags file cannot name another"
    take_flags "$line"
  done < <(iconv -f $encoding -t utf-8 "$1" | sed -e 's/^\xef\xbb\xbf//' -e 's/\r$//' | tr '\r' '\n' |
    sed -E -e 's/[[:space:]]+# .*//' -e 's/^([^=]*=)"(.*)"[[:space:]]*$/\1\2/')
}

# parse_flags WORD...: files come first, so that the command line overrides them.
parse_flags() {
  local word previous='' name idle=()
  for word; do
    if [[ $previous =~ ^--?flags?file$ ]]; then take_flags_file "$word"; fi
    if [[ $word =~ ^--?flags?file= ]]; then take_flags_file "${word#*=}"; fi
    previous=$word
  done
  take_flags "$@"
  for name in "${flag_names[@]}"; do
    if [[ -v given[$name] && ${flag_use[$name]} == ignored ]]; then idle+=("--$name"); fi
  done
  ((${#idle[@]} == 0)) || say "these options are not needed here, and have no effect: ${idle[*]}"
}

# options_for STEP ARRAY: appends the step's options that have a value.
options_for() {
  local -n list=$2
  local name
  for name in "${flag_names[@]}"; do
    if [[ ${flag_use[$name]} == "$1":* && -n ${flag[$name]} ]]; then list+=("--${flag_use[$name]#*:}=${flag[$name]}"); fi
  done
}

# any_given STEP: whether any of the step's options was chosen.
any_given() {
  local name
  for name in "${!given[@]}"; do [[ ${flag_use[$name]} != "$1":* ]] || return 0; done
  return 1
}
