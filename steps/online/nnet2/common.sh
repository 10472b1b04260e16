# What the i-vector steps share. They source it after their options, and set $cmd, $nj, $data and $dir.
# shellcheck shell=bash disable=SC2154

. "$JEBENA_ROOT/steps/job_common.sh"

# split_speakers PARTS: writes $dir/split/J.{spk2utt,feats.scp}, and sets $nj to their number. A speaker is never
# divided, as its earlier utterances help with its later ones, and each feats.scp is in the order of its spk2utt.
split_speakers() {
  need_files "$data"/{feats.scp,utt2spk}
  utterances=$(grep -c . "$data/feats.scp") || die "$data/feats.scp is empty"
  (($1 >= 1)) || die "--nj must be at least 1"
  rm -rf "$dir/split"
  mkdir -p "$dir"/{log,split}
  nj=$(utt2spk_to_spk2utt.pl "$data/utt2spk" | FOLDER=$dir/split awk -v parts="$1" -v total="$utterances" '
    FILENAME != "-" { line[$1] = $0; next }
    {
      kept = ""
      for (i = 2; i <= NF; i++) if ($i in line) kept = kept " " $i
      if (kept == "") next
      if (done >= part * total / parts) {
        close(speakers); close(features)
        speakers = ENVIRON["FOLDER"] "/" ++part ".spk2utt"; features = ENVIRON["FOLDER"] "/" part ".feats.scp"
      }
      print $1 kept >speakers
      for (i = 2; i <= NF; i++) if ($i in line) { print line[$i] >features; done++ }
    }
    END { print part + 0 }' "$data/feats.scp" -)
  ((nj > 0)) || die "$data/utt2spk knows no utterance of $data/feats.scp"
}

# sum_cmvn_stats: writes $dir/global_cmvn.stats, from $data/cmvn.scp or else from the features.
sum_cmvn_stats() {
  local table=scp:$data/cmvn.scp
  [[ -f $data/cmvn.scp ]] || table="ark:compute-cmvn-stats $(q "scp:$data/feats.scp") ark:- |"
  run_once global_cmvn matrix-sum --binary=false "$table" "$dir/global_cmvn.stats"
}

# job_features normalized|plain SUBSAMPLE: prints the rspecifier of a job's features as $dir/final.mat gives them.
job_features() {
  local table
  table=$(q "scp:$dir/split/JOB.feats.scp")
  printf 'ark:'
  if [[ $1 == normalized ]]; then
    printf 'apply-cmvn-online %s %s %s %s ark:- | ' "$(q "--config=$dir/online_cmvn.conf")" \
      "$(q "--spk2utt=ark:$dir/split/JOB.spk2utt")" "$(q "$dir/global_cmvn.stats")" "$table"
    table=ark:-
  fi
  printf 'splice-feats %s %s ark:- | transform-feats %s ark:- ark:- | subsample-feats --n=%s ark:- ark:- |\n' \
    "$(tr '\n' ' ' <"$dir/splice_opts")" "$table" "$(q "$dir/final.mat")" "$2"
}

# inherit FOLDER FILE...: copies the files to $dir, and the folder's record of how features were computed.
inherit() {
  local file
  mkdir -p "$dir/log"
  for file in "${@:2}"; do need_files "$1/$file"; done
  check_features "$1"
  [[ ! $1 -ef $dir ]] || return 0
  for file in "${@:2}"; do cp "$1/$file" "$dir/$file"; done
  record_features
}

record_features() {
  rm -f "$dir/feature_settings"
  if [[ -f $data/feature_settings ]]; then cp "$data/feature_settings" "$dir"; fi
}

# extractor_id FOLDER: what tells its extractor from any other. Kaldi's scripts compute the same.
extractor_id() { md5sum <"$1/final.ie" | cut -d ' ' -f 1; }

# logged_value LOG PATTERN: the number that follows the last match.
logged_value() { sed -En "s/.*$2 ([-+.e0-9]+).*/\1/p" "$1" | tail -n 1; }
