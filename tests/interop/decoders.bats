#!/usr/bin/env bats
# The threaded, looped and live decoders, the aligners of networks, and what feeds them, beside real Kaldi's.
load ../support/common

setup() {
  enter_test_folder
  need_kaldi
  need_shared
  LANG_DIR=$FIXTURES/lang CHAIN=$FIXTURES/chain GMM=$FIXTURES/tri1
  DISAMBIG=--read-disambig-syms=$LANG_DIR/phones/disambig.int
}

# The files ours and theirs are lattices with the same best path, at nearly the same costs.
same_best() {
  for name in ours theirs; do
    lattice-1best --acoustic-scale="$1" ark:$name ark:- | nbest-to-linear ark:- "ark,t:$name."{ali,words,graph,acoustic}
  done
  diff <(cat ours.{ali,words}) <(cat theirs.{ali,words})
  texts_near <(cat ours.{graph,acoustic}) <(cat theirs.{graph,acoustic}) 0.05
}

# The files ours and theirs are training graphs that align alike.
same_alignments() {
  for name in ours theirs; do kaldi gmm-align-compiled --acoustic-scale=0.1 "$GMM/final.mdl" ark:$name "ark:$GMM/input.ark" "ark,t:$name."{ali,score}; done
  diff ours.ali theirs.ali
  texts_near ours.score theirs.score 0.05
}

@test "gmm-latgen-faster-parallel, and gmm-latgen-biglm-faster" {
  make-hclg "$GMM"/{tree,final.mdl} "$LANG_DIR"/{L_disambig.fst,phones/disambig.int,G.fst} HCLG.fst
  both gmm-latgen-faster-parallel --num-threads=2 "$GMM/final.mdl" HCLG.fst "ark:$GMM/input.ark" ark:@
  same_best 0.1
  gmm-latgen-faster "$GMM/final.mdl" HCLG.fst "ark:$GMM/input.ark" ark:- | cmp - ours
  # Without back-off, where Kaldi's program would not take the best path.
  awk '$1 ~ /^[A-Z]/ { print 0, 1, $2, $2, $2 % 5; print 1, 0, $2, $2, $2 % 3 } END { print 0; print 1, 2 }' "$LANG_DIR/words.txt" | fstcompile >new.fst
  fstproject --project_type=output "$LANG_DIR/G.fst" | fstrmepsilon | fstarcsort >old.fst
  both gmm-latgen-biglm-faster "$GMM/final.mdl" HCLG.fst old.fst new.fst "ark:$GMM/input.ark" ark:@
  same_best 0.1
}

@test "nnet3-latgen-faster-parallel and nnet3-latgen-faster-looped" {
  arguments=(--acoustic-scale=1 --frame-subsampling-factor=3 "$CHAIN/final.mdl" "$FIXTURES/decode/HCLG.fst" "ark:$CHAIN/input.ark")
  both nnet3-latgen-faster-looped "${arguments[@]}" ark:@
  same_best 1
  both nnet3-latgen-faster-parallel --num-threads=3 "${arguments[@]}" ark:@
  same_best 1
  nnet3-latgen-faster "${arguments[@]}" ark:- | cmp - ours
}

@test "online2-wav-nnet3-latgen-faster with i-vectors, weighted silence and online CMVN; the looped decoder with i-vectors" {
  { cat "$ROOT/egs/an4/conf/mfcc_hires.conf" && echo --dither=0; } >mfcc.conf
  for file in "$FIXTURES"/wav/*; do echo "$(basename "$file" .wav) $file"; done >wav.scp
  echo "all $(cut -d ' ' -f 1 wav.scp | xargs)" >spk2utt
  compute-mfcc-feats --config=mfcc.conf scp:wav.scp ark:feats
  compute-cmvn-stats ark:feats stats
  echo --norm-vars=false >cmvn.conf && printf '%s\n' --left-context=1 --right-context=1 >splice.conf
  apply-cmvn-online stats ark:feats ark:- | splice-feats --config=splice.conf ark:- ark:spliced
  est-pca --dim=10 --normalize-variance=true ark:spliced final.mat
  transform-feats final.mat ark:spliced ark:projected
  gmm-global-init-from-feats --num-gauss=4 --num-iters=3 ark:projected final.dubm
  ivector-extractor-init --ivector-dim=5 --use-weights=false 'gmm-global-to-fgmm final.dubm - |' final.ie
  printf -- '--%s\n' cmvn-config=cmvn.conf splice-config=splice.conf global-cmvn-stats=stats lda-matrix=final.mat diag-ubm=final.dubm \
    ivector-extractor=final.ie max-count=20 >ivector.conf
  # The trained network, with a random map of the i-vector added to its input.
  first=$(nnet3-info "$CHAIN/final.mdl" | sed -n 's/^component-node name=\([^ ]*\) component=\([^ ]*\) input=\(.*input.*\) input-dim.*/\1 \2 \3/p' | head -n 1)
  read -r node component input <<<"$first"
  printf '%s\n' 'input-node name=ivector dim=5' 'component name=map type=LinearComponent input-dim=5 output-dim=40 param-stddev=0.3' \
    'component-node name=map component=map input=ReplaceIndex(ivector, t, 0)' \
    "component-node name=$node component=$component input=${input//input/Sum(input, map)}" >more.config
  nnet3-am-copy --nnet-config=more.config "$CHAIN/final.mdl" final.mdl
  network=(--acoustic-scale=1 --frame-subsampling-factor=3 final.mdl "$FIXTURES/decode/HCLG.fst")
  for option in --online=true --online=false --ivector-silence-weighting.silence-phones=1:2:3:4:5; do
    both online2-wav-nnet3-latgen-faster $option --ivector-silence-weighting.silence-weight=0.01 --mfcc-config=mfcc.conf \
      --ivector-extraction-config=ivector.conf --cmvn-config=cmvn.conf --global-cmvn-stats=stats "${network[@]}" ark:spk2utt scp:wav.scp ark:@
    same_best 1
  done
  ivector-extract-online2 --config=ivector.conf ark:spk2utt ark:feats ark:ivectors
  both nnet3-latgen-faster-looped --online-ivectors=ark:ivectors --online-ivector-period=10 "${network[@]}" "ark:$CHAIN/input.ark" ark:@
  same_best 1
}

@test "nnet3-align-compiled, align-compiled-mapped and compute-gop" {
  compile-train-graphs "$CHAIN"/{tree,final.mdl} "$LANG_DIR/L.fst" "ark:$FIXTURES/ali/text.int" ark:graphs
  both nnet3-align-compiled --use-gpu=no --acoustic-scale=1 --frame-subsampling-factor=3 "$CHAIN/final.mdl" ark:graphs "ark:$CHAIN/input.ark" ark,t:@
  diff ours theirs
  both align-compiled-mapped "$CHAIN/final.mdl" ark:graphs "ark:$CHAIN/output.ark" ark,t:@
  diff ours theirs
  mv ours alignments
  ali-to-phones --per-frame=true "$CHAIN/final.mdl" ark:alignments ark:phones
  awk '$1 !~ /^[<#]/ { print $2, int(($2 + 3) / 4) }' "$LANG_DIR/phones.txt" >map
  both compute-gop --phone-map=map --skip-phones-string=0:1 "$CHAIN/final.mdl" ark:alignments ark:phones "ark:$CHAIN/output.ark" ark,t:@ ark,t:@.features
  texts_near ours theirs 0.001
  texts_near ours.features theirs.features 0.001
}

@test "compile-train-graphs-fsts and compile-train-graphs-without-lexicon; fstcopy" {
  # Each word may be left out, at a price.
  awk '{ print $1; for (i = 2; i <= NF; i++) { print i - 2, i - 1, $i, $i; if (i < NF) print i - 2, i, $(i + 1), $(i + 1), 2 } print NF - 1; print "" }' \
    "$FIXTURES/ali/text.int" >grammars.txt
  both fstcopy ark:grammars.txt ark,t:@
  texts_near ours theirs 0
  both compile-train-graphs-fsts "$DISAMBIG" "$GMM"/{tree,final.mdl} "$LANG_DIR/L_disambig.fst" ark:grammars.txt ark:@
  same_alignments
  awk 'NR == FNR { word = $1; $1 = $2 = ""; phones[word] = $0; next } { for (i = 2; i <= NF; i++) print $1 "." i - 2, phones[$i] }' \
    "$LANG_DIR/phones/align_lexicon.int" "$FIXTURES/ali/text.int" >phones
  both compile-train-graphs-without-lexicon "$DISAMBIG" "$GMM"/{tree,final.mdl} "ark:$FIXTURES/ali/text.int" ark:phones ark:@
  same_alignments
}

@test "paste-feats and concat-feats" {
  both paste-feats "ark:$FIXTURES"/feats/{mfcc,fbank,mfcc_hires}.ark ark:@
  cmp ours theirs
  echo '[ 1 2
3 4 ]' >a && echo '[ 5 6 ]' >b
  both concat-feats a b a @
  cmp ours theirs
  both paste-feats --length-tolerance=1 a b @
  cmp ours theirs
  run -1 paste-feats a b out
  run -1 concat-feats a ours out
  [[ $output == *'dimension 4'* && ! -e out ]]
}

@test "gmm-init-model takes an old model's GMMs; an aligned FST is read" {
  acc-tree-stats "$GMM/final.mdl" "ark:$GMM/input.ark" "ark:$FIXTURES/ali/ali.ark" stats
  gmm-init-mono "$LANG_DIR/topo" 39 mono.mdl mono.tree
  for trees in "mono.tree mono.mdl" "$GMM/tree $GMM/final.mdl"; do
    # shellcheck disable=SC2086  # Two arguments.
    both gmm-init-model "$GMM/tree" stats "$LANG_DIR/topo" @ $trees
    for name in ours theirs; do gmm-compute-likes $name "ark:$GMM/input.ark" ark,t:$name.likes; done
    texts_near ours.likes theirs.likes 0.05
  done
  fstconvert --fst_type=const --fst_align "$LANG_DIR/L.fst" aligned.fst
  cmp <(fstproject aligned.fst) <(fstproject "$LANG_DIR/L.fst")
}
