// Capture and graphs. A graph's nodes run in the least expected order that its edges allow: the latest that
// is ready goes first, or one at random.
#include <algorithm>
#include <memory>

#include "base/random.h"
#include "cuda/emulator/internals.h"

struct CUgraphNode_st {
  std::function<void()> work;
  std::vector<cudaGraphNode_t> followers = {};
  int edges_in = 0, awaited = 0;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  std::vector<cudaGraphNode_t> last;
  std::vector<jebena::emulator::Launch> launches;
};

struct CUgraphExec_st {
  std::shared_ptr<CUgraph_st> graph;  // It lasts until its launches have run.
};

namespace jebena::emulator {
namespace {

void RunGraph(CUgraph_st& graph) {
  static Random random(0, "graphs");
  std::vector<cudaGraphNode_t> ready;
  for (CUgraphNode_st& node : graph.nodes) {
    node.awaited = node.edges_in;
    if (node.awaited == 0) ready.push_back(&node);
  }
  while (!ready.empty()) {
    if (TheMachine().order == Order::kShuffled) std::swap(ready[random.Below(ready.size())], ready.back());
    const cudaGraphNode_t node = ready.back();
    ready.pop_back();
    node->work();
    for (const cudaGraphNode_t follower : node->followers) {
      if (--follower->awaited == 0) ready.push_back(follower);
    }
  }
}

}  // namespace

void Capture(cudaGraph_t graph, std::function<void()> work) {
  CUgraphNode_st& node = graph->nodes.emplace_back(CUgraphNode_st{std::move(work)});
  for (const cudaGraphNode_t earlier : graph->last) earlier->followers.push_back(&node);
  node.edges_in = static_cast<int>(graph->last.size());
  graph->last = {&node};
}

void NoteLaunch(cudaStream_t stream, const Launch& launch) {
  if (stream != nullptr && stream->capture != nullptr) {
    stream->capture->launches.push_back(launch);
  } else if (TheRecord().lists_launches) {
    TheRecord().launches.push_back(launch);
  }
}

}  // namespace jebena::emulator

using namespace jebena::emulator;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (stream->capture != nullptr) return cudaErrorIllegalState;
  stream->capture = new CUgraph_st;
  ++open_captures;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (stream->capture == nullptr) return cudaErrorIllegalState;
  *graph = std::exchange(stream->capture, nullptr);
  --open_captures;
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
#if CUDART_VERSION >= 13000
                                                const cudaGraphEdgeData*,
#endif
                                                size_t count, unsigned flags) {
  if (stream->capture == nullptr) return cudaErrorIllegalState;
  if (flags == cudaStreamSetCaptureDependencies) stream->capture->last.clear();
  stream->capture->last.insert(stream->capture->last.end(), nodes, nodes + count);
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long*, cudaGraph_t*, const cudaGraphNode_t** nodes,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData**,
#endif
                                     size_t* count) {
  *status = stream->capture == nullptr ? cudaStreamCaptureStatusNone : cudaStreamCaptureStatusActive;
  if (stream->capture == nullptr) return cudaSuccess;
  *nodes = stream->capture->last.data();
  *count = stream->capture->last.size();
  return cudaSuccess;
}

// The graph is left empty, so it can be instantiated only once.
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long) {
  *runnable = new CUgraphExec_st{std::make_shared<CUgraph_st>(std::move(*graph))};
  ++TheRecord().graphs_made;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) {
  delete runnable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  RefuseInCapture("a graph was launched during a capture");
  for (const Launch& launch : runnable->graph->launches) NoteLaunch(stream, launch);
  Defer(stream, [graph = runnable->graph] {
    if (TheMachine().counts.empty()) RunGraph(*graph);
  });
  return cudaSuccess;
}
