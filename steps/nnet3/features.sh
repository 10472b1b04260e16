# The input of a network, the same in training and in decoding. Sourced after utils/common.sh.
# shellcheck shell=bash

# network_features FOLDER FEATS_SCP: prints an rspecifier, normalised as that folder of a model or of examples says.
# An utterance is normalised by its own statistics, or with online CMVN each frame by those before it, so a model
# works on a single file of an unknown speaker; --norm-means=false leaves the features as they are. FEATS_SCP must be
# sorted.
network_features() {
  local table stats program=apply-cmvn
  table=$(q "scp:$2")
  stats="ark,s,cs:compute-cmvn-stats $table ark:- |"
  if [[ -f $1/online_cmvn ]]; then program+=-online stats=$1/global_cmvn.stats; fi
  echo "ark,s,cs:$program $(<"$1/cmvn_opts") $(q "$stats") $table ark:- |"
}

# record_normalisation FROM TO: makes the second folder normalise as the first does.
record_normalisation() {
  rm -f "$2/online_cmvn"
  cp "$1/cmvn_opts" "$2"
  if [[ -f $1/online_cmvn ]]; then cp "$1"/{global_cmvn.stats,online_cmvn} "$2"; fi
}

# ivector_options IVECTOR_DIR [SCP]: sets the array $ivector_options for a program that takes i-vectors. It is empty
# without a folder. SCP is a part of the folder's table.
# shellcheck disable=SC2034
ivector_options() {
  ivector_options=()
  [[ -n $1 ]] || return 0
  need_files "$1"/{ivector_online.scp,ivector_period}
  ivector_options=(--online-ivectors="scp:${2:-$1/ivector_online.scp}" --online-ivector-period="$(<"$1/ivector_period")")
}

# check_extractor FOLDER IVECTOR_DIR: dies if the folder, of a model or of examples, knows another extractor.
check_extractor() {
  [[ -n $2 && -s $1/final.ie.id && -s $2/final.ie.id ]] || return 0
  cmp -s "$1/final.ie.id" "$2/final.ie.id" ||
    die "the i-vectors of $2 come from another extractor than those that $1 was made with;" \
      "extract them with the one whose final.ie has the MD5 sum $(<"$1/final.ie.id")"
}

# record_extractor FROM TO: makes the second folder know the extractor of the first, or none.
record_extractor() {
  rm -f "$2/final.ie.id"
  if [[ -n $1 && -s $1/final.ie.id ]]; then cp "$1/final.ie.id" "$2"; fi
}
