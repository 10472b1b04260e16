# The one rule for what a recipe may remove: only what it wrote, and nobody has changed since. Whatever else is in
# the way goes to exp/replaced. Sourced by stages.sh; the functions run in the work folder.
# shellcheck shell=bash disable=SC2154

# ledger ACTION PATH...
ledger() { work-ledger --print-args=false -- exp/.stages/ledger "$work" "$@"; }

# new_aside NAME: makes a folder in exp/replaced, and sets $aside to it.
new_aside() {
  local number=1
  while aside=exp/replaced/$1.$number && [[ -e $aside ]]; do number=$((number + 1)); done
  mkdir -p "$aside"
}

# set_aside ACTION NAME PATH...: moves what that action of the ledger prints to a new folder of that name.
set_aside() {
  (($# > 2)) || return 0
  # Not by process substitution: on a busy machine, bash 5.2 can miss its end and then waits for ever.
  ledger "$1" "${@:3}" | move_aside "$2"
}

# move_aside NAME: the paths, each ended by NUL, are on standard input.
move_aside() {
  local aside path others
  mapfile -d '' others
  ((${#others[@]} > 0)) || return 0
  new_aside "$1"
  for path in "${others[@]}"; do
    # An output may lie in another, which has gone already.
    [[ -e $path || -L $path ]] || continue
    mkdir -p -- "$(dirname "$aside/$path")"
    mv -T -- "$path" "$aside/$path"
  done
  echo "Files that the recipe did not write, or that were changed since, are now in $aside: ${others[*]:0:3}${others[3]:+ ...}"
}

# clear_outputs NAME PATH...
clear_outputs() { set_aside remove "$@"; }

# write_output PATH COMMAND...: for a file or folder that no stage makes.
write_output() {
  clear_outputs "${1##*/}" "$1"
  "${@:2}" && ledger record "$1"
}

# clear_model FOLDER KEPT...: moves a training aside, finished or not, but for what holds the KEPT paths.
clear_model() {
  local folder=$1 aside='' entry kept
  shift
  for entry in "$folder"/{*,.[!.]*}; do
    [[ -e $entry || -L $entry ]] || continue
    for kept; do [[ $kept/ != "$entry"/* ]] || continue 2; done
    [[ -n $aside ]] || new_aside "${folder##*/}"
    mv -- "$entry" "$aside"
  done
  [[ -z $aside ]] || echo "The earlier model is now in $aside"
}

# The files of a data directory that programs write. Recordings and anything else beside them stay where they are.
# shellcheck disable=SC2034  # For run_stage.
data_files=({wav,images,feats,vad,cmvn}.scp text segments utt2{spk,uniq,lang,dur,num_frames} spk2{utt,gender}
  reco2{dur,file_and_channel} feature_settings origins summary skipped{.tsv,_rows.txt})
