#include "cuda/kernels/denominator.h"

#include "cuda/cuda_device.h"
#include "cuda/launch.h"
#include "cuda/lists.h"

namespace jebena::gpu {
namespace {

// More blocks would fill the GPU no better, and each reads the parts that all of them left.
int BlocksOfStates(const DenominatorGraph& graph) {
  constexpr int kMostBlocks = 160;
  return std::min(Pieces(graph.num_states(), kTileRows), kMostBlocks);
}

enum class ListedBy { kDestination, kSource, kPdf };

HostLists<HmmArc> ListArcs(const DenominatorGraph& graph, ListedBy key) {
  const DenominatorGraph::Adjacency& out = graph.outgoing;
  std::vector<int> sources;
  for (int state = 0; state < graph.num_states(); ++state) sources.resize(out.first[state + 1], state);
  return {key == ListedBy::kPdf ? graph.num_pdfs : graph.num_states(), out.arcs.size(),
          [&](size_t i) {
            return key == ListedBy::kPdf      ? out.arcs[i].pdf
                   : key == ListedBy::kSource ? sources[i]
                                              : out.arcs[i].other_state;
          },
          [&](size_t i) {
            const DenominatorGraph::Arc& arc = out.arcs[i];
            const int state = key == ListedBy::kSource ? arc.other_state : sources[i];
            return HmmArc{state, key == ListedBy::kPdf ? arc.other_state : arc.pdf, arc.probability,
                          graph.start[state]};
          }};
}

}  // namespace

struct CudaDevice::GraphCopy {
  GraphCopy(Queue& queue, const DenominatorGraph& graph)
      : host(graph),
        start(queue.Send(graph.start)),
        incoming(queue, ListArcs(graph, ListedBy::kDestination)),
        outgoing(queue, ListArcs(graph, ListedBy::kSource)),
        by_pdf(queue, ListArcs(graph, ListedBy::kPdf)) {}

  bool IsOf(const DenominatorGraph& graph) const {
    return host.num_pdfs == graph.num_pdfs && SameBytes(host.start, graph.start) &&
           SameBytes(host.outgoing.first, graph.outgoing.first) &&
           SameBytes(host.outgoing.arcs, graph.outgoing.arcs);
  }

  DenominatorGraph host;
  Buffer<float> start;
  ListBuffers<HmmArc> incoming, outgoing, by_pdf;
};

const CudaDevice::GraphCopy& CudaDevice::CopyOf(const DenominatorGraph& graph) {
  if (graph_ == nullptr || !graph_->IsOf(graph)) graph_ = std::make_shared<GraphCopy>(queue_, graph);
  return *graph_;
}

int64_t CudaDevice::ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const {
  constexpr int64_t kTrellisBytesPerFrame = 4096;
  const int64_t per_frame = 2 * (graph.num_states() + BlocksOfStates(graph) + 1) + graph.num_pdfs;
  return (per_frame * int64_t{sizeof(float)} + kTrellisBytesPerFrame) * (frames + 1) * sequences +
         3 * std::ssize(graph.outgoing.arcs) * int64_t{sizeof(HmmArc)};
}

void CudaDevice::Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                             float scale, MatrixView gradient, double* log_probability) {
  JEBENA_CHECK(scores.cols() == graph.num_pdfs && scores.rows() % sequences == 0 && !scores.empty());
  const int frames = scores.rows() / sequences, states = graph.num_states(), blocks = BlocksOfStates(graph);
  if (int64_t{frames + 1} * std::max(states, graph.num_pdfs) > INT32_MAX)
    Fail("chunks of {} frames are too long for this denominator graph", frames);
  const GraphCopy& copy = CopyOf(graph);
  const auto by_time = [&](int rows) { return MatrixBuffer<float>(queue_, (frames + 1) * rows, sequences); };
  const bool backward = !gradient.empty();
  const auto x = by_time(graph.num_pdfs), a = by_time(states), a_parts = by_time(blocks), z = by_time(1);
  const auto b = by_time(backward ? states : 0), b_parts = by_time(blocks), leaked = by_time(1);
  const DenominatorPass pass{sequences, frames, states, graph.num_pdfs, blocks,   leak, *copy.start,
                             *x,        *a,     *b,     *a_parts,       *b_parts, *z,   *leaked};
  const int warps = Pieces(sequences, kWarp);
  const dim3 squares(frames * Pieces(graph.num_pdfs, kWarp), warps), over_states(blocks, warps);

  queue_.Launch(squares, kTile, DenominatorLikelihoods{pass, OnDevice(scores), kScoreLimit});
  for (int t = 0; t <= frames; ++t)
    queue_.Launch(over_states, kTile, DenominatorForward{pass, *copy.incoming, t});
  queue_.Launch(dim3(frames + 1, warps), kTile, DenominatorSums{pass, 0, *a_parts, *z});
  // The sum of a' is the same at every time.
  const double total = 1 + leak * std::accumulate(graph.start.begin(), graph.start.end(), 0.0);
  queue_.Fetch(z.values(), [=](std::span<const float> host) {
    *log_probability = sequences * std::log(total);
    for (const double value : host) *log_probability += std::log(value);
  });
  if (!backward) return;

  for (int t = frames; t > 0; --t)
    queue_.Launch(over_states, kTile,
                  DenominatorBackward{pass, *copy.outgoing, t, static_cast<float>(1 / total)});
  queue_.Launch(dim3(frames, warps), kTile, DenominatorSums{pass, 1, *b_parts, *leaked});
  queue_.Launch(squares, kTile, DenominatorPosteriors{pass, *copy.by_pdf, scale, OnDevice(gradient)});
}

}  // namespace jebena::gpu
