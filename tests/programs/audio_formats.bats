#!/usr/bin/env bats
# Every container and codec, against what ffmpeg decodes; and segments of long recordings.
load ../support/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  # Noise and then silence, so that the first frames of a variable rate mislead about the rest.
  sox -R -r 16000 -n -b 16 source.wav synth 4 pinknoise synth 4 sine mix 200-3000 vol 0.3 pad 0 3 repeat 1
}

setup() {
  enter_test_folder
  SOURCE=$BATS_FILE_TMPDIR/source.wav
}

encode() { ffmpeg -nostdin -v error -y -i "$SOURCE" "$@"; }
our_seconds() { echo "x $1" | wav-to-duration --print-args=false scp:- ark,t:- | cut -d ' ' -f 2; }
their_seconds() { ffmpeg -nostdin -v quiet -i "$1" -ac 1 -ar 8000 -f u8 - | wc -c | awk '{ print $1 / 8000 }'; }
same_length() { echo "$1" && near "$(our_seconds "$1")" "$(their_seconds "$1")" 0.05; }

# The container, the codec, and any options. With a -, ffmpeg cannot write it to a pipe.
KINDS=('mp3 libmp3lame -q:a 2 -ar 44100' 'mp3 libmp3lame -b:a 32k' 'mp2 mp2' 'adts aac' 'latm aac' 'ac3 ac3 -ar 48000' 'eac3 eac3 -ar 48000'
  'ogg libvorbis' 'ogg libopus' 'ogg libspeex' 'ogg flac' 'flac flac' 'wv wavpack' 'tta tta' 'webm libopus' 'webm libvorbis'
  'matroska aac' 'matroska pcm_s16le' 'matroska flac' '-ipod aac' '-ipod alac' '-mov pcm_s16le' '-3gp aac' '-mp4 libopus'
  'mp4 aac -movflags frag_keyframe+empty_moov' 'asf wmav2' 'avi libmp3lame' 'flv aac' 'flv libspeex' 'flv nellymoser' 'mpegts aac'
  'mpeg mp2' 'nut flac' 'wav pcm_u8' 'wav pcm_s24le' 'wav pcm_f64le' 'wav pcm_alaw' 'wav adpcm_ms' 'wav adpcm_ima_wav' 'wav g722'
  'wav g726 -ar 8000' 'wav libgsm_ms -ar 8000' 'wav libmp3lame -q:a 2' 'w64 pcm_s16le' 'aiff pcm_s16be' 'aiff adpcm_ima_qt'
  'au pcm_mulaw' 'caf pcm_s16be' '-caf alac' 'voc pcm_s16le' 'ircam pcm_s16le')

@test "each kind has ffmpeg's length, from a file and from a pipe" {
  for kind in "${KINDS[@]}"; do
    read -r container codec options <<<"$kind"
    [[ $(ffmpeg -v quiet -h "encoder=$codec") == Encoder* ]] || continue
    read -ra words <<<"-f ${container#-} -c:a $codec $options"
    encode "${words[@]}" "./$container.$codec"
    [[ $container == -* ]] || encode "${words[@]}" - >"$container.$codec.piped"
  done
  files=(./*)
  ((${#files[@]} > 80))
  for file in "${files[@]}"; do echo "$file $file"; done | wav-to-duration scp,p:- ark,t:- >"$BATS_FILE_TMPDIR/ours"
  wrong=0
  for file in "${files[@]}"; do
    # It cannot read back some of its own streams, which still hold all the samples.
    seconds=$(their_seconds "$file") || seconds=0
    near "$(awk -v name="$file" '$1 == name { print $2 }' "$BATS_FILE_TMPDIR/ours")" "${seconds/#0/14}" 0.05 ||
      { echo "in $file" && wrong=1; }
  done
  ((wrong == 0))
}

@test "joined files and videos are read whole" {
  for ending in mp3 aac ogg opus; do
    encode "a.$ending" && encode -t 3 "b.$ending" && cat {a,b}."$ending" >"joined.$ending"
    same_length "joined.$ending"
  done
  encode a.flac && cat a.flac a.flac >joined.flac
  near "$(our_seconds joined.flac)" 28 0
  encode -t 3 -ar 44100 -ac 2 b.mp3 && cat a.mp3 b.mp3 >unlike.mp3
  near "$(our_seconds unlike.mp3)" 17 0.2
  for ending in mp4 mkv mov; do
    encode -f lavfi -i color=s=16x16:r=1:d=20 -c:v mpeg4 -c:a aac "video.$ending"
    same_length "video.$ending"
  done
  # Opus goes back to the rate that it was made from.
  echo x a.opus | compute-mfcc-feats scp:- ark:/dev/null
}

@test "a compressed file that is cut short is refused" {
  for ending in mp3 m4a webm ogg flac; do
    encode -movflags +faststart "a.$ending"
    head -c $(($(wc -c <"a.$ending") / 2)) "a.$ending" >"cut.$ending"
    run -1 our_seconds "cut.$ending"
    [[ $output == *'cut short'* ]]
  done
}

@test "a playlist opens nothing, and neither does a WAV file load the decoders" {
  encode -f mpegts part.ts
  printf '#EXTM3U\n#EXT-X-TARGETDURATION:14\n#EXTINF:14,\n%s\n#EXT-X-ENDLIST\n' "$PWD/part.ts" >list.m3u8
  printf 'ffconcat version 1.0\nfile part.ts\n' >list.mp3
  for list in list.m3u8 list.mp3; do near "$(their_seconds $list)" 14 0.3; done
  # Opening this would never return.
  rm part.ts && mkfifo part.ts
  for list in list.m3u8 list.mp3; do
    run -1 timeout 20 wav-to-duration "scp:echo x $list |" ark,t:-
    [[ $output == *'not audio'* ]]
  done
  LD_DEBUG=files run -0 our_seconds "$SOURCE"
  [[ $output == *libsndfile* && $output != *libav* ]]
}

@test "channels of opposite polarity are not mixed to silence, and an absurd rate is refused" {
  sox -D "$SOURCE" opposite.wav remix 1 1i
  for file in "$SOURCE" opposite.wav; do echo "x $file" | compute-mfcc-feats --dither=0 scp:- ark:- | cksum; done >sums
  [[ $(uniq sums | wc -l) == 1 ]]
  sox -r 1 -n -b 16 slow.wav synth 100 noise
  run -1 our_seconds slow.wav
  [[ $output == *'rate of 1 Hz'* ]]
}

@test "segments are the samples of the whole, in any order" {
  printf '%s\n' 'a x 7.5 9' 'b x 0.2 1' 'c x 2 3.25' 'd x 10 -1' >segments
  encode part.ogg && cat part.ogg part.ogg >joined.ogg
  for file in a.{wav,flac,mp3,m4a,aac,ogg,opus,mka} joined.ogg; do
    [[ -e $file ]] || encode "$file"
    echo "x $file" >wav.scp
    wav-copy scp:wav.scp ark:whole.ark
    extract-segments ark:whole.ark segments ark:expected.ark
    extract-segments scp:wav.scp segments ark,scp:cut.ark,cut.scp
    extract-segments scp:wav.scp 'tac segments |' ark,scp:back.ark,back.scp
    wav-copy 'scp:tac back.scp |' ark:- | cmp - cut.ark
    python3 - "$file" <<'END'
import array, sys
ours, whole = (open(name, "rb").read() for name in ("cut.ark", "expected.ark"))
assert len(ours) == len(whole), sys.argv[1]
a, b = array.array("h", ours), array.array("h", whole)
error = sum((x - y) ** 2 for x, y in zip(a, b)) / sum(y * y for y in b)
# AAC fills some bands with random noise.
assert error <= {"wav": 0, "flac": 0, "m4a": 0.1, "aac": 0.1}.get(sys.argv[1].split(".")[1], 0.01), (sys.argv[1], error)
END
    run -1 extract-segments scp:wav.scp 'echo e x 40 41 |' ark:/dev/null
    [[ $output == *'the recording'*' lasts '[12][48].* ]]
  done
}

@test "a command runs once for all its segments, and a short segment of a long recording fits" {
  for name in x y; do echo "$name echo $name >>runs; cat '$SOURCE' |"; done >wav.scp
  printf '%s\n' 'a x 0 1' 'b y 0 1' 'c x 1 2' 'd y 1 2' >segments
  extract-segments scp:wav.scp segments ark:/dev/null
  [[ $(wc -l <runs) == 2 ]]

  if is_sanitized; then skip "the sanitizers need address space"; fi
  sox -D -r 48000 -c 2 -n -b 16 long.flac synth 2 sine 440 pad 1200 0
  printf 'path,text,start,end\nlong.flac,yes,1199,1202\n' >long.csv
  import-data-dir long.csv data
  ulimit -v 400000
  check-data --num-threads=1 data
  compute-mfcc-feats --allow-downsample --segments=data/segments scp:data/wav.scp ark:- | feat-to-len ark:- ark,t:- | grep -w 298
}
