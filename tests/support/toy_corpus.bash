# A made-up corpus for the chain steps: 60 recordings in two copies each, of three phones that show in the features.
# shellcheck shell=bash

# In the chain topology, phone p begins with transition id 2p and goes on with 2p - 1.
write_corpus() {
  awk -v longest="$1" 'BEGIN {
    srand(1)
    for (u = 0; u < 120; u++) {
      key = sprintf("c%d-r%02d", u / 60, u % 60)
      print key, "r" u % 60 >"utt2uniq"
      ids = phones = ""; frames = 0
      for (n = u == 7 ? 1 : u == 8 ? longest / 9 : 5 + u % 9; n > 0; n--) {
        phones = phones " " (phone = 1 + int(3 * rand()))
        for (f = 0; f < 9; f++) ids = ids (frames++ ? "_" : "") (2 * phone - (f > 0))
      }
      print key phones >"phones"
      print key, "\n0 1 1 0,0," ids "\n1\n" >"lattices"
      printf "%s [", key >"feats.txt"
      split(phones, spoken)
      for (f = 0; f < frames; f++) printf "\n%f %f", 100 + rand(), spoken[int(f / 9) + 1] + rand() >"feats.txt"
      print " ]" >"feats.txt"
    } }'
}

# make_toy_corpus [FRAMES_OF_ONE_UTTERANCE]: features, text lattices, a tree and a model in the current folder.
make_toy_corpus() {
  write_corpus "${1:-117}"
  copy-feats ark:feats.txt "ark,scp:$PWD/feats.ark,feats.scp"
  chain-gen-topo 2:3 1 >topo
  gmm-init-mono topo 2 0.trans_mdl tree
}
