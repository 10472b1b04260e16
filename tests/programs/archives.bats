#!/usr/bin/env bats
# Archives and pipes, as the programs meet them.
load ../support/common

# matrices COUNT: a text archive.
matrices() { seq "$1" | sed 's/.*/key& [ & 2 3 ]/'; }

@test "matrices are written with Kaldi's bytes" {
  need_shared
  copy-feats "ark:$FIXTURES/matrix/double.ark" ark:- | cmp - "$FIXTURES/matrix/float.ark"
  copy-matrix "ark:$FIXTURES/matrix/float.ark" ark,t:- | cmp - "$FIXTURES/matrix/text.txt"
  for pair in 2:cm 3:cm2 5:cm3; do
    file=$FIXTURES/matrix/${pair#*:}
    copy-feats --compress --compression-method="${pair%:*}" "ark:$FIXTURES/matrix/float.ark" ark:- | cmp - "$file.ark"
    copy-feats "ark:$file.ark" ark:- | cmp - "$file.decompressed.ark"
  done
}

@test "alignments, posteriors and indices are written with Kaldi's bytes" {
  need_shared
  copy-int-vector "ark:$FIXTURES/ali/ali.txt" ark:- | cmp - "$FIXTURES/ali/ali.ark"
  copy-int-vector "ark:$FIXTURES/ali/ali.ark" ark,t:- | cmp - "$FIXTURES/ali/ali.txt"
  copy-post "ark:$FIXTURES/ali/post.txt" ark:- | cmp - "$FIXTURES/ali/post.ark"
  copy-post "ark:$FIXTURES/decode/post.ark" ark,t:- | cmp - "$FIXTURES/decode/post.txt"
  mkdir feats
  copy-feats "ark:$FIXTURES/feats/mfcc.ark" ark,scp:feats/mfcc.ark,index
  cmp index "$FIXTURES/feats/mfcc.scp"
}

@test "a failure anywhere in a pipeline fails the program and leaves no output" {
  matrices 3 >in
  run -1 copy-feats 'ark:cat in absent | cat |' ark:out
  [[ $output == *"'cat in absent' ended with status 1"* ]]
  run -1 copy-feats ark:in 'ark:| (cat; exit 5) | gzip > out'
  [[ $output == *"status 5"* ]]
  matrices 20000 >long
  run -1 copy-feats ark:long 'ark:| head -c 10 > out'
  [[ $output == *"before it had read everything"* ]]
  [[ ! -e out ]]
}

@test "a reader that stops early ends its producers without an error" {
  endless="ark,bg:yes 'key [ 1 2 3 ]' | copy-feats ark:- ark:- |"
  [[ $(timeout 20 feat-to-dim "$endless" -) == 3 ]]
  [[ $(timeout 20 subset-feats --n=4 "${endless/,bg/}" ark:- | feat-to-len ark:-) == 4 ]]
  matrices 20000 >long
  run.pl log copy-feats ark:long ark:- '|' feat-to-dim ark:- dim
  [[ $(<dim) == 3 ]]
}

@test "a full disk is an error, also behind gzip" {
  matrices 3 >in
  for target in ark:/dev/full 'ark:| gzip > /dev/full' ark,scp:out,/dev/full; do
    run -1 copy-feats ark:in "$target"
    [[ $output == *"No space left"* ]]
  done
  run -1 bash -c 'copy-feats ark:in ark:- > /dev/full'
  run -1 bash -c 'feat-to-len ark:in > /dev/full'
}

@test "a killed writer leaves the old file whole" {
  mkfifo input
  mkdir folder
  echo old >folder/out
  copy-feats ark:input ark:folder/out 3>&- &
  exec {feed}>input
  matrices 50000 >&"$feed"
  kill -KILL $!
  wait $! || true
  [[ $(<folder/out) == old ]]
}

@test "a FIFO is written through" {
  mkfifo out
  timeout 20 cat out >seen 3>&- &
  matrices 3 | copy-feats ark:- ark:out
  wait $!
  [[ -p out && $(feat-to-len ark:seen) == 3 ]]
}

@test "one archive can be both the input and the output" {
  matrices 20000 | copy-feats ark:- ark:both
  cp both before
  copy-feats ark:both ark:both
  copy-feats 'ark:cat both |' 'ark:| cat > both'
  cmp both before
}

@test "the copying programs apply their options" {
  [[ $(echo '[ 1 2 ]' | copy-vector --binary=false --scale=2 --change_dim=3 - -) == ' [ 2 4 0 ]' ]]
  echo '[ 1 3 ]' | copy-matrix --apply-log - - | copy-matrix --binary=false --apply-softmax-per-row - shares
  texts_near shares <(echo '[ 0.25 0.75 ]') 1e-6
  echo 'key2 anything' >list
  [[ $(matrices 3 | subset-feats --exclude=list ark:- ark:- | feat-to-len ark:- ark,t:- | xargs) == 'key1 1 key3 1' ]]
  [[ $(matrices 3 | subset-feats --include=list ark:- ark:- | feat-to-dim ark:- ark,t:- | xargs) == 'key2 3' ]]
}
