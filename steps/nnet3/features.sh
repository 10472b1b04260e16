# The input of a network, the same in training and in decoding. Sourced after utils/common.sh.
# shellcheck shell=bash

# network_features CMVN_OPTS FEATS_SCP: prints an rspecifier. Each utterance is normalised by its own statistics,
# so a model works on a single file of an unknown speaker; --norm-means=false leaves the features as they are.
# FEATS_SCP must be sorted.
network_features() {
  local table stats
  table=$(q "scp:$2")
  stats="ark,s,cs:compute-cmvn-stats $table ark:- |"
  echo "ark,s,cs:apply-cmvn $1 $(q "$stats") $table ark:- |"
}
