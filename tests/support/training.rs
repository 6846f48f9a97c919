//! Simulates data-parallel training on GPUs, and writes it as PyTorch's profiler does.
//!
//! Each step loads a batch, runs the layers forward and backward, reduces the gradients in buckets
//! on a stream of their own, and then runs the optimiser.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

pub const DATA_LOADER: &str = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";
pub const GEMM: &str = "void cutlass::gemm<float, 128>(float const*, float*, int)";

/// From the end of a launch to the start of its kernel on an idle stream.
const LAUNCH_NS: u64 = 4000;
/// From the end of one kernel to the start of one that has waited for it.
const QUEUE_NS: u64 = 1000;
const START_NS: u64 = 5_000_000_000_000_123;
const COMPUTE_STREAM: u32 = 7;
const NCCL_STREAM: u32 = 20;
const MAIN_THREAD: u32 = 4000;
const BACKWARD_THREAD: u32 = 4001;

/// What one rank does in one step.
#[derive(Clone, Copy)]
pub struct Step {
    pub load_ns: u64,
    /// The host's time for one operator, with its launch.
    pub operator_ns: u64,
    pub kernel_ns: u64,
    /// Whether it reads the loss at its end, which waits for the GPU.
    pub reads_loss: bool,
    pub checkpoint_ns: u64,
    pub is_recorded: bool,
}

impl Step {
    /// The host is well ahead of the GPU.
    pub const HEALTHY: Step = Step {
        load_ns: 100_000,
        operator_ns: 20_000,
        kernel_ns: 500_000,
        reads_loss: false,
        checkpoint_ns: 0,
        is_recorded: true,
    };
}

#[derive(Clone, Copy)]
pub struct Training {
    pub ranks: usize,
    pub steps: usize,
    pub layers: usize,
    pub layers_per_bucket: usize,
    /// What an all-reduce takes once all ranks have come.
    pub transfer_ns: u64,
    /// Odd ranks are on a second host, whose clock is this much ahead.
    pub clock_offset_ns: u64,
}

impl Training {
    pub const SMALL: Training = Training {
        ranks: 4,
        steps: 10,
        layers: 20,
        layers_per_bucket: 5,
        transfer_ns: 300_000,
        clock_offset_ns: 0,
    };

    /// Writes a file for each rank, and returns the run time. `step_of` is given a rank and the
    /// number of a step.
    pub fn write(&self, folder: &Path, step_of: impl Fn(usize, usize) -> Step) -> u64 {
        fs::create_dir_all(folder).unwrap();
        let mut ranks =
            Vec::from_iter((0..self.ranks).map(|rank| Rank::create(self, folder, rank)));
        for number in 0..self.steps {
            let mut buckets = Vec::new();
            for (rank, state) in ranks.iter_mut().enumerate() {
                buckets.push(state.begin_step(self, step_of(rank, number)));
            }
            let bucket_count = buckets[0].len();
            for bucket in 0..bucket_count {
                let of_ranks = Vec::from_iter(buckets.iter().map(|all| all[bucket]));
                let start_of =
                    |rank: usize| of_ranks[rank].ready.max(ranks[rank].nccl_end + QUEUE_NS);
                let starts = Vec::from_iter((0..self.ranks).map(start_of));
                let end = starts.iter().max().unwrap() + self.transfer_ns;
                for (rank, state) in ranks.iter_mut().enumerate() {
                    state.all_reduce(self, of_ranks[rank].correlation, starts[rank], end);
                }
            }
            ranks.iter_mut().for_each(|rank| rank.end_step(number));
        }
        ranks.into_iter().map(Rank::finish).max().unwrap() - START_NS
    }
}

#[derive(Clone, Copy)]
struct Bucket {
    correlation: u64,
    ready: u64,
}

struct Rank {
    out: BufWriter<File>,
    clock_offset_ns: u64,
    step: Step,
    step_start: u64,
    host: u64,
    compute_end: u64,
    nccl_end: u64,
    correlation: u64,
}

impl Rank {
    fn create(training: &Training, folder: &Path, rank: usize) -> Rank {
        let mut out =
            BufWriter::new(File::create(folder.join(format!("rank{rank}.json"))).unwrap());
        let size = training.ranks;
        write!(
            out,
            r#"{{
  "schemaVersion": 1,
  "distributedInfo": {{"backend": "nccl", "rank": {rank}, "world_size": {size}}},
  "host_name": "node{}",
  "traceEvents": ["#,
            rank % 2
        )
        .unwrap();
        Rank {
            out,
            clock_offset_ns: training.clock_offset_ns * (rank as u64 % 2),
            step: Step::HEALTHY,
            step_start: START_NS,
            host: START_NS,
            compute_end: START_NS,
            nccl_end: START_NS,
            correlation: 0,
        }
    }

    fn begin_step(&mut self, training: &Training, step: Step) -> Vec<Bucket> {
        self.step = step;
        self.step_start = self.host;
        self.annotation(DATA_LOADER, step.load_ns);
        for _ in 0..training.layers {
            self.compute("aten::linear", MAIN_THREAD);
        }
        let mut buckets = Vec::new();
        for layer in 1..=training.layers {
            self.compute("autograd::engine::evaluate_function: AddmmBackward0", BACKWARD_THREAD);
            if layer % training.layers_per_bucket == 0 && training.ranks > 1 {
                let launched = self.launch("user_annotation", "nccl:all_reduce", BACKWARD_THREAD);
                let ready = (launched + LAUNCH_NS).max(self.compute_end + QUEUE_NS);
                buckets.push(Bucket { correlation: self.correlation, ready });
            }
        }
        buckets
    }

    fn all_reduce(&mut self, training: &Training, correlation: u64, start: u64, end: u64) {
        let arguments = format!(
            r#""correlation": {correlation}, "Collective name": "allreduce", "In msg nelems": 1000, "Out msg nelems": 1000, "dtype": "Float", "Group size": {}, "Process Group Name": "0""#,
            training.ranks
        );
        let name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)";
        self.event("kernel", name, NCCL_STREAM, [start, end], &arguments);
        self.nccl_end = end;
    }

    fn end_step(&mut self, number: usize) {
        self.compute_end = self.compute_end.max(self.nccl_end);
        self.compute("aten::_fused_adam_", MAIN_THREAD);
        if self.step.reads_loss {
            self.synchronise("cudaStreamSynchronize");
        }
        if self.step.checkpoint_ns > 0 {
            self.annotation("save_checkpoint", self.step.checkpoint_ns);
        }
        let name = format!("ProfilerStep#{number}");
        self.event("user_annotation", &name, MAIN_THREAD, [self.step_start, self.host], "");
    }

    fn finish(mut self) -> u64 {
        self.synchronise("cudaDeviceSynchronize");
        let name = r#"{"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "python"}}"#;
        writeln!(self.out, "\n  {name}\n  ],\n  \"baseTimeNanoseconds\": 1711964646000000000\n}}")
            .unwrap();
        self.out.flush().unwrap();
        self.host
    }

    fn annotation(&mut self, name: &str, ns: u64) {
        self.event("user_annotation", name, MAIN_THREAD, [self.host, self.host + ns], "");
        self.host += ns;
    }

    fn synchronise(&mut self, name: &str) {
        let end = self.host.max(self.compute_end) + QUEUE_NS;
        self.event("cuda_runtime", name, MAIN_THREAD, [self.host, end], "");
        self.host = end;
    }

    /// Writes a call with a launch in it, and returns when that launch ends.
    fn launch(&mut self, category: &str, name: &str, thread: u32) -> u64 {
        let (start, ns) = (self.host, self.step.operator_ns);
        self.host += ns;
        self.correlation += 1;
        let shapes = r#""Record function id": 0, "Input type": ["float", "float"], "Input Dims": [[64, 1024], [1024, 1024]]"#;
        self.event(category, name, thread, [start, start + ns], shapes);
        let launch = [start + ns / 2, start + 3 * ns / 4];
        let arguments = format!(r#""cbid": 211, "correlation": {}"#, self.correlation);
        self.event("cuda_runtime", "cudaLaunchKernel", thread, launch, &arguments);
        launch[1]
    }

    fn compute(&mut self, operator: &str, thread: u32) {
        let launched = self.launch("cpu_op", operator, thread);
        let start = (launched + LAUNCH_NS).max(self.compute_end + QUEUE_NS);
        self.compute_end = start + self.step.kernel_ns;
        let arguments = format!(
            r#""queued": 0, "device": 0, "context": 1, "stream": {COMPUTE_STREAM}, "correlation": {}, "registers per thread": 96, "shared memory": 49152, "blocks per SM": 0.074074, "grid": [8, 16, 1], "block": [256, 1, 1]"#,
            self.correlation
        );
        self.event("kernel", GEMM, COMPUTE_STREAM, [start, self.compute_end], &arguments);
    }

    fn event(
        &mut self,
        category: &str,
        name: &str,
        tid: u32,
        [start, end]: [u64; 2],
        arguments: &str,
    ) {
        if !self.step.is_recorded {
            return;
        }
        let microseconds = |ns: u64| format!("{}.{:03}", ns / 1000, ns % 1000);
        let pid = if category == "kernel" { 0 } else { MAIN_THREAD };
        write!(
            self.out,
            r#"
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
    "ts": {}, "dur": {},
    "args": {{
      {arguments}
    }}
  }},"#,
            microseconds(start + self.clock_offset_ns),
            microseconds(end - start)
        )
        .unwrap();
    }
}
