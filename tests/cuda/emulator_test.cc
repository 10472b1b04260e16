// Faults are planted here, each beside its sound twin, to show that the emulator would catch the back end's.
#include "cuda/cublas.h"
#include "cuda/emulated.h"
#include "cuda/emulator/dialect.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

struct Number {
  void operator()() const { values[threadIdx.x] = static_cast<float>(threadIdx.x); }

  DeviceArray<float> values;
};

struct ReverseThroughShared {
  void operator()() const {
    auto& shared = Shared<float[64], 0>();
    shared[threadIdx.x] = static_cast<float>(threadIdx.x);
    if (threadIdx.x < threads_at_barrier) SyncBlock();
    values[threadIdx.x] = shared[63 - threadIdx.x];
  }

  DeviceArray<float> values;
  int threads_at_barrier;
};

// Blocks have no order, so this depends on it.
struct LastBlockWins {
  void operator()() const { values[threadIdx.x] = static_cast<float>(blockIdx.x); }

  DeviceArray<float> values;
};

class Planted : public Emulated {
 protected:
  Planted() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  template <class Kernel>
  std::vector<float> Run(int blocks, int threads, const Kernel& kernel) {
    queue_.Launch(blocks, threads, kernel);
    return Values();
  }
  std::vector<float> Values() {
    Matrix host(8, 8);
    queue_.Download(matrix_.view(), host);
    queue_.Wait();
    return {host.values().begin(), host.values().end()};
  }
  static bool HasNan(const std::vector<float>& values) {
    return std::ranges::any_of(values, [](float value) { return std::isnan(value); });
  }

  Queue queue_;
  MatrixBuffer<float> matrix_{queue_, 8, 8};
  DeviceArray<float> values_ = matrix_.values();
};

TEST_F(Planted, Overrun) {
  EXPECT_EQ(Run(1, 64, Number{values_})[63], 63);
  EXPECT_DEATH(Run(1, 65, Number{values_}), "outside its array or matrix");
  // Also where the host has told the kernel a wrong size.
  EXPECT_DEATH(Run(1, 65, Number{values_.Part(0, 65)}), "guard page");
  const auto write_before_the_start = [&] {
    const Buffer<float> buffer(queue_, 64);
    queue_.Launch(1, 64, Number{(*buffer).Part(-1, 64)});
  };
  EXPECT_DEATH((write_before_the_start(), queue_.Wait()), "before the start");
}

TEST_F(Planted, UseOfMemoryThatIsUnsetOrFreed) {
  EXPECT_TRUE(HasNan(Run(1, 63, Number{values_})));
  const DeviceArray<float> gone = *Buffer<float>(queue_, 64);
  EXPECT_DEATH(Run(1, 64, Number{gone}), "freed memory");
}

TEST_F(Planted, MissingBarrier) {
  for (const emulator::Order order : kOrders) {
    machine_.order = order;
    EXPECT_EQ(Run(1, 64, ReverseThroughShared{values_, 64})[1], 62);
    EXPECT_FALSE(HasNan(Values()));
    EXPECT_TRUE(HasNan(Run(1, 64, ReverseThroughShared{values_, 0})));
  }
  EXPECT_DEATH(Run(1, 64, ReverseThroughShared{values_, 32}), "not all threads came to a barrier");
}

TEST_F(Planted, RaceBetweenBlocks) {
  const std::vector<float> forwards = Run(2, 64, LastBlockWins{values_});
  machine_.order = emulator::Order::kBackwards;
  EXPECT_NE(Run(2, 64, LastBlockWins{values_}), forwards);
}

TEST_F(Planted, MissingSynchronisation) {
  const auto gpu = OpenEmulator();
  const DeviceMatrix x(*gpu, 2, 2);
  double squares = -1;
  gpu->Fill(3, x.view());
  gpu->SumSquares(x.view(), &squares);
  EXPECT_EQ(squares, -1);
  gpu->Synchronize();
  EXPECT_EQ(squares, 36);

  // Underneath, a copy is not done before its own stream has been waited for, directly or through an event.
  void* pinned = nullptr;
  cudaStream_t other = nullptr;
  cudaMallocHost(&pinned, sizeof(float));
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  Run(1, 64, Number{values_});
  cudaMemcpyAsync(pinned, values_.address() + 5, sizeof(float), cudaMemcpyDeviceToHost, other);
  queue_.Wait();
  EXPECT_TRUE(std::isnan(*static_cast<float*>(pinned)));
  cudaStreamSynchronize(other);
  EXPECT_EQ(*static_cast<float*>(pinned), 5);
  cudaStreamDestroy(other);
  cudaFreeHost(pinned);
}

TEST_F(Planted, HostReadOfDeviceMemory) {
  Run(1, 64, Number{values_});
  EXPECT_DEATH(std::printf("%f", matrix_.view()(0, 5)), "the host touched device memory");
}

TEST_F(Planted, HostMemoryInAKernel) {
  static_assert(!std::is_constructible_v<DeviceArray<float>, float*, int64_t> &&
                !std::is_constructible_v<Out, MatrixView>);
  std::vector<float> host(64);
  EXPECT_DEATH(Run(1, 64, Number{OnDevice(std::span(host))}), "was given a host address");
}

TEST_F(Planted, WrongLeadingDimension) {
  ASSERT_FALSE(JebenaGpuModule()->survey().fault);
  const Cublas cublas(queue_, GpuMath::kFp32);
  const MatrixBuffer<float> c(queue_, 8, 8);
  const auto square = [&](int stride) {
    cublas.Multiply(1, {values_.address(), 8, 8, stride}, kPlain, matrix_.view(), kPlain, 0, c.view());
    Matrix host(8, 8);
    queue_.Download(c.view(), host);
    queue_.Wait();
    return host(0, 1);
  };
  Run(1, 64, Number{values_});
  EXPECT_EQ(square(8), 1148);  // The sum of k (8 k + 1) for k below 8.
  EXPECT_REFUSED(square(7), "an unsupported value or parameter");
  EXPECT_DEATH(square(9), "leading dimension");
}

TEST_F(Planted, LaunchBeyondTheLimits) {
  EXPECT_REFUSED(queue_.Launch(1, 1025, Number{values_}), "invalid configuration");
  EXPECT_REFUSED(queue_.Launch(dim3(1, 65536), 1, Number{values_}), "invalid configuration");
  EXPECT_REFUSED(queue_.Launch(0, 1, Number{values_}), "invalid configuration");
  EXPECT_REFUSED(queue_.Launch(1, kBlockThreads + 1, Number{values_}), "too many resources");
}

}  // namespace
}  // namespace jebena::gpu
