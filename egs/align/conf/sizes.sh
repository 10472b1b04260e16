# The sizes of the GMMs, by the amount of speech. With many Gaussians, a phone learns its neighbours' sounds, and
# boundaries drift.
# shellcheck shell=bash disable=SC2034

# Otherwise the first and last phones of words learn the silence around them, and short pauses are lost.
boost=(--boost-silence 5)

# choose_sizes SECONDS
choose_sizes() {
  mono_gaussians=$(($1 < 200 ? 200 : $1 > 1000 ? 1000 : $1))
  leaves=$(($1 < 600 ? 100 : $1 > 15000 ? 2500 : $1 / 6))
  gaussians=$((5 * leaves))
  mono_passes=(--num-iters 25 --max-iter-inc 20)
  passes=(--num-iters 16 --max-iter-inc 12 --realign-iters "5 10 14")
}
