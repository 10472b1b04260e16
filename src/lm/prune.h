// Pruning by relative entropy (Stolcke, "Entropy-based pruning of backoff language models", 1998).
//
// Let h be a history and h' the same without its first word. The words not listed after h share the
// probability n = 1 - sum p(w|h), where the lower order gives them d = 1 - sum p(w|h'), so the back-off
// weight is a = n / d. Without the n-gram hw it becomes a' = (n + p(w|h)) / (d + p(w|h')), and the model
// moves away from what it was by
//
//   D = p(h) [ p(w|h) log(p(w|h) / (a' p(w|h'))) + n log(a / a') ].
//
// Its perplexity on its own text grows by the share exp(D) - 1.
#pragma once

#include "lm/arpa.h"

namespace jebena {

// Sets the back-off weights so that the probabilities after each history sum to 1.
void ComputeBackoffs(NgramModel& model);

// Removes each n-gram for which that share is below `threshold`, but for unigrams and the histories of
// n-grams that stay. All back-off weights are computed anew.
NgramModel PruneByEntropy(const NgramModel& model, double threshold);

}  // namespace jebena
