# The recipe contract (docs/recipes.md). A run.sh sets its own defaults and $usage, sources this file, which takes
# the options, and then calls run_stage for each stage and finish_recipe.
# shellcheck shell=bash

recipe=$(CDPATH='' cd "$(dirname "$0")" && pwd)
stage=
stop_stage=1000
list_stages=false
corpus=
work=$recipe
nj=$(nproc)
# Small corpora gain nothing from more jobs, and their held-out sets could not be split further.
nj=$((nj < 16 ? nj : 16))
seed=0
precision=auto
# shellcheck source=/dev/null
. "$recipe/cmd.sh"
usage+="

  --corpus DIR      Where the corpus is (default: download it to WORK/downloads)
  --work DIR        Where data/, exp/ and RESULTS go (default: the recipe's folder)
  --stage N         Run stage N and all later ones (default: each stage whose inputs, options or outputs changed)
  --stop-stage N    End after stage N
  --list-stages     Show the stages, and run nothing
  --nj N            Jobs in each step; the results do not depend on it (default: $nj)
  --cmd CMD         What runs the jobs (default: $cmd)
  --seed N          Seed of the network's training and of the volume perturbation (default: $seed)
  --precision P     Of the training's matrix products: fp32, bf16, or auto for bf16 where the hardware has it (default)"

. parse_options.sh
(($# == 0)) || die "'$1' is not an option; --help lists those that exist"
[[ $stage =~ ^(0|[1-9][0-9]*)?$ ]] || die "--stage takes a number from --list-stages, not '$stage'"
((${stage:-0} <= stop_stage)) || die "--stop-stage $stop_stage comes before stage ${stage:-0}"
[[ $precision =~ ^(auto|fp32|bf16)$ ]] || die "--precision takes auto, fp32 or bf16, not '$precision'"
((nj >= 1)) || die "--nj must be at least 1"
[[ -z $corpus || -e $corpus ]] || die "the corpus $corpus does not exist"
corpus=${corpus:+$(absolute "$corpus")}

. own_files.sh
records=exp/.stages
# A run first asks a second copy of itself for the paths of all its stages.
list_paths=${JEBENA_LIST_PATHS:-false}
if $list_paths; then list_stages=true; fi
last_stage=0
decodes=()

# note EVENT...: a line of the journal, from which 'jebena status' knows the stage.
note() { echo "${EPOCHREALTIME/,/.} $*" >>"$work/exp/.stages/journal"; }

# refuse_overlaps [DATA...]
refuse_overlaps() {
  local message
  message=$(check-overlaps --print-args=false - "$@" <<<"$stage_paths"$'\n'"--source $corpus" 2>&1) || die "${message#*) }"
}

if ! $list_stages; then
  # The stages run in the work folder, where a launcher's relative path would lead nowhere.
  launcher=${cmd%% *}
  if [[ $launcher == */* && -x $launcher && $launcher != utils/* ]]; then cmd=$(absolute "$launcher")${cmd#"$launcher"}; fi
  cmd=${cmd#utils/}
  command -v "${cmd%% *}" >/dev/null || die "--cmd: there is no program '$launcher'"
  work=$(absolute "$work")
  if [[ $work$(realpath --canonicalize-missing -- "$work") == *@(JOB|$'\n')* ]]; then
    die "--work: the path $work, or where it leads, holds a line end or JOB, which stands for a job's number"
  fi
  mapfile -d '' command_line </proc/$$/cmdline
  # If the copy fails, so will this one, with the same message.
  stage_paths=$(JEBENA_LIST_PATHS=true "$BASH" "${command_line[@]:1}" 3>&1 &>/dev/null </dev/null) || true
  mkdir -p "$work/$records"
  cd "$work" || exit
  refuse_overlaps
  . lock.sh
  lock_folder "$work" "$records/lock"
  [[ -s $records/journal ]] || echo 'jebena-journal 1' >"$records/journal"
  note run
  # The ledger mends the lists of a folder that has moved, and fingerprints see them as they first were.
  ledger record
  [[ -s $records/home ]] || echo "$work" >"$records/home"
  JEBENA_MOVED_FROM=$(<"$records/home") JEBENA_MOVED_TO=$work
  [[ $JEBENA_MOVED_FROM != "$work" ]] || JEBENA_MOVED_FROM=
  export JEBENA_MOVED_FROM JEBENA_MOVED_TO
  release=$(cd "$JEBENA_ROOT" && { jebena version && find steps -type f | sort | xargs cat; } | cksum | cut -d ' ' -f 1)
fi

# The checksums of the files whose names, each ended by NUL, are on standard input.
checksums() {
  local file
  if [[ -z $JEBENA_MOVED_FROM ]]; then xargs -0r sha256sum && return; fi
  while read -rd '' file; do
    if [[ $file == *@(.scp|.conf|/origins) ]] && grep -qF -- "$work/" "$file"; then
      echo "$(unmoved "$file" | sha256sum | cut -d ' ' -f 1)  $file"
    else
      sha256sum "$file"
    fi
  done | unmoved
}

# fingerprint PATH...: a hash of the files' names and contents. In the recipe's own folders, whose paths are relative,
# it passes over logs, reports, and what later steps add.
fingerprint() {
  local path passed
  $list_stages || for path; do
    passed=(-name report.html -o -type d \( -name log -o -name 'split*' -o -name egs -o -name 'graph*' -o -name 'decode*' \))
    [[ $path != /* ]] || passed=(-samefile "$work/exp")
    [[ ! -e $path ]] || find -L "$path" -mindepth "$([[ -d $path ]] && echo 1 || echo 0)" \
      \( \( -name '.*' ! -path "$path" \) -o "${passed[@]}" \) -prune -o -type f -print0 | sort -z
  done | checksums | sha256sum | cut -d ' ' -f 1
}

# run_stage NUMBER TITLE [ROLE PATH...]... -- FUNCTION ARGUMENT...
#
# docs/recipes.md has the roles. The function's text and its arguments count as inputs, so whatever can change its
# result must be an argument or an --in path; $nj and $cmd cannot, and are neither.
run_stage() {
  local number=$1 title=$2 role='' inputs=() outputs=() models=() scratch=() shared=() data=() path
  shift 2
  last_stage=$number
  if $list_stages && ! $list_paths; then printf '%2d  %s\n' "$number" "$title" && return; fi
  ((number <= stop_stage)) || $list_paths || return 0
  while (($# > 0)); do
    case $role:$1 in
      *:--) shift && break ;;
      *:--*) role=$1 && shift && continue ;;
      --in:*) inputs+=("$1") ;;
      --out:*) outputs+=("$1") ;;
      --model:*) models+=("$1") ;;
      --decode:*) outputs+=("$1") decodes+=("$1") ;;
      --scratch:*) scratch+=("$1") ;;
      --shared:*) shared+=("$1") ;;
      --data:*) data+=("$1") scratch+=("${data_files[@]/#/$1/}") ;;
    esac
    if $list_paths; then printf '%s %s\n' "$role" "$1" >&3; fi
    shift
  done
  if $list_paths; then decodes=() && return; fi
  ((number >= ${stage:-0})) || return 0

  for path in "${inputs[@]}"; do
    [[ -e $path ]] || die "stage $number ($title) needs $path${stage:+; run the earlier stages, or leave out --stage}"
  done
  # The record has the fingerprint of the inputs, then "begun" or the digest of the outputs and the release.
  local record=$records/$number wanted had='' made='' maker=''
  wanted=$({ declare -f "$1" && printf '%s\n' "$@" | unmoved && fingerprint "${inputs[@]}"; } | sha256sum | cut -d ' ' -f 1)
  if [[ -f $record ]]; then read -r had made maker <"$record"; fi
  if [[ $had == "$wanted" && $made != begun && -z $maker ]]; then adopt_outputs; fi
  if [[ -z $stage && "$had $made" == "$wanted $(ledger digest "${outputs[@]}" "${models[@]}")" ]]; then
    [[ $maker == "$release" ]] || title+=", by an earlier release; --stage $number would redo it"
    echo "== Stage $number: $title (up to date)"
    return
  fi

  echo "== Stage $number: $title"
  note begin "$number" "$title"
  [[ "$had $made" == "$wanted begun" ]] || rm -f "$record"
  clear_outputs "stage-$number" RESULTS report.html "${outputs[@]}" "${scratch[@]}"
  set_aside foreign "stage-$number" "${shared[@]}"
  # A training that was interrupted finds its folder as it left it.
  if [[ "$had $made" != "$wanted begun" ]]; then
    for path in "${models[@]}"; do clear_model "$path" "${inputs[@]}"; done
  fi
  echo "$wanted begun" | replace "$record"
  local started=$SECONDS written=("${outputs[@]}" "${scratch[@]}" "${shared[@]}")
  # shellcheck disable=SC2064  # The locals are gone by the time the trap runs.
  trap "echo '${0##*/}: error: stage $number did not finish; its logs are under' ${work@Q}'/exp, and the same command goes on' >&2
    note stop
    ledger record ${written[*]@Q}
    write_output report.html write_report 2>/dev/null || true" EXIT
  "$@"
  ((${#data[@]} == 0)) || refuse_overlaps "${data[@]}"
  trap - EXIT
  ledger record "${written[@]}"
  write_record "$release"
  note end
  if ((SECONDS - started >= 5)); then echo "   ($((SECONDS - started)) s)"; fi
}

# write_record RELEASE, for run_stage.
write_record() {
  ((${#models[@]} == 0)) || ledger record-top "${models[@]}"
  made=$(ledger digest "${outputs[@]}" "${models[@]}") maker=$1
  echo "$wanted $made $maker" | replace "$record"
}

# For run_stage: before there was a ledger, a record had the fingerprint of the outputs. If that holds, they are ours.
adopt_outputs() {
  [[ $made == "$(fingerprint "${outputs[@]}" "${models[@]}")" ]] || return 0
  ledger record-results "${outputs[@]}"
  write_record earlier
}

# check_sets OPTION... TRAIN TEST...: the report takes its warnings from the copy, which is the stage's to declare.
check_sets() { mkdir -p data/local && check-data --print-args=false "$@" | tee data/local/check.txt; }

write_report() { jebena-report --print-args=false "$work" >/dev/null; }

# Writes the report, and says how to use a chain model that was decoded last. The scores stand without either.
hand_over() {
  local model=${decodes[*]: -1}
  model=${model%/*}
  echo
  if write_output report.html write_report; then
    echo "The report: $work/report.html"
  else
    say "warning: the report could not be written" >&2
  fi
  if [[ -f exp/bundle/MANIFEST ]]; then
    echo "To use the model: jebena transcribe $(q "$work/exp/bundle") FILE"
  elif [[ -f $model/final.mdl && -f $model/frame_subsampling_factor ]]; then
    echo "To use the model: jebena export $(q "$work/$model") model && jebena transcribe model FILE"
  fi
}

# Prints the scores of the decodes, and writes them to RESULTS.
finish_recipe() {
  if $list_stages; then return; fi
  ((${stage:-0} <= last_stage)) || die "there is no stage $stage; the last is $last_stage"
  ((stop_stage < last_stage)) || note finish
  hand_over
  local decode rate best='' default=''
  for decode in "${decodes[@]}"; do
    [[ -f $decode/scoring_kaldi/best_wer ]] || continue
    for rate in "$decode"/scoring_kaldi/best_[cw]er; do best+="$(sed -n '1s/\].*/]/p' "$rate") $decode"$'\n'; done
    # Only lattices are scored at several weights.
    [[ -f $decode/scoring_kaldi/default_wer ]] || continue
    default+="  $(awk 'NR == 1 { print $2 }' "$decode/scoring_kaldi/default_wer")% for $decode"$'\n'
  done
  [[ -n $best ]] || return 0
  sed -n 's/^ *\(warning: .*flatters the score\)$/\n\1/p' data/local/check.txt 2>/dev/null || true
  if [[ -z $default ]]; then
    printf %s "$best" | write_output RESULTS replace RESULTS
    printf '\nError rates (%s):\n%s' "$work/RESULTS" "$best" && return
  fi
  printf '# As in Kaldi, these are the best over LM weights and penalties, and so tuned on the scored set.\n%s' "$best" |
    write_output RESULTS replace RESULTS
  printf '\nWord error rates at the default LM weight, with no insertion penalty:\n%s' "$default"
  printf 'The best over LM weights and penalties, which is tuned on the scored set (%s):\n%s' "$work/RESULTS" "$best"
}
