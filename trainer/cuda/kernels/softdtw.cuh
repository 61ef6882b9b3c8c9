// Soft-DTW, in float64. A cell's weight is the log of the sum of exp(−cost) over all paths to it.
//
// A table is far too long to fill row after row. But without the logs a row is a linear function of the row before, so the
// table is cut into chunks: each chunk's matrix is found on its own, a short scan multiplies them, and then all
// chunks are filled at once from their first rows.
#pragma once

#include "threads.cuh"

// There are three tables: cover against sent, sent against itself, and cover against itself, which has no gradient.
struct Band {
  int frames, band, cells;  // cell c of row i is in column i + c − band
  int rows, chunks;         // rows of a chunk

  DEVICE int at(int table, int row, int cell) const { return (table * frames + row) * cells + cell; }
  DEVICE int edge(int table, int chunk) const { return (table * chunks + chunk) * cells; }
  DEVICE int end(int chunk) const { return min(frames, (chunk + 1) * rows); }
  DEVICE double corner(int cell) const { return cell == band ? 0 : -INFINITY; }
  DEVICE double total(const double* weights, int table) const { return weights[at(table, frames - 1, band)]; }
};

struct Sounds {
  const float *sent, *cover;
  int samples, frame;

  // Sample k of the table's column, less that of its row.
  DEVICE double difference(int table, int row, int column, int k) const {
    auto sample = [&](const float* sound, int i) { return i < samples ? double(sound[i]) : 0; };
    return sample(table == 2 ? cover : sent, column * frame + k) - sample(table == 1 ? sent : cover, row * frame + k);
  }
};

// A cell takes 1 or 32 lanes. The grid is cells × tables. Cells outside the table are infinitely far.
KERNEL(dtw_distances, kBlock, 1, double* distances, Sounds sounds, Band b, int lanes) {
  int i = blockIdx.x * (kBlock / lanes) + threadIdx.x / lanes, row = i / b.cells, column = row + i % b.cells - b.band, table = blockIdx.y;
  if (row >= b.frames) return;
  double sum[1] = {column >= 0 && column < b.frames ? 0 : INFINITY};
  if (sum[0] == 0) {
#pragma unroll 4
    for (int k = threadIdx.x % lanes; k < sounds.frame; k += lanes) {
      double d = sounds.difference(table, row, column, k);
      sum[0] = fma(d, d, sum[0]);
    }
  }
  sum_lanes(sum, 1, lanes);
  if (threadIdx.x % lanes == 0) distances[b.at(table, 0, i)] = sum[0];
}

constexpr double kLn2 = 0.69314718055994530942;

// value · 2^exponent, which unlike a double cannot underflow, and unlike a log can be added cheaply.
struct alignas(16) Scaled {
  double value = 0, exponent = -1e300;

  DEVICE double under(double top) const {
    return exponent - top > -1000 ? value * __longlong_as_double((long long)(1023 + int(exponent - top)) << 52) : 0;
  }
};

// Finds the matrices [table, chunk, cell of its last row, cell of the row before it], as logs. Each of n threads follows the
// paths from one cell, and keeps its row in scratch [cells, n].
KERNEL(dtw_chunk_matrices, 64, 1, int n, double* matrices, Scaled* __restrict__ scratch, const double* __restrict__ distances, Band b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, start = i % b.cells, chunk = i / b.cells % b.chunks, table = i / b.cells / b.chunks;
  if (i >= n) return;
  Scaled* row = scratch + i;
  for (int c = 0; c < b.cells; c++) row[c * n] = c == start ? Scaled{1, 0} : Scaled{};
  for (int r = chunk * b.rows; r < b.end(chunk); r++) {
    Scaled left, diagonal = row[0];
    for (int c = 0; c < b.cells; c++) {
      Scaled up = c + 1 < b.cells ? row[(c + 1) * n] : Scaled{};
      double bits = distances[b.at(table, r, c)] * (-1 / kLn2), whole = floor(bits);
      double top = fmax(left.exponent, fmax(diagonal.exponent, up.exponent));
      left = bits == -INFINITY ? Scaled{} : Scaled{(diagonal.under(top) + up.under(top) + left.under(top)) * exp2(bits - whole), top + whole};
      if (left.value > 0x1p32) left = {left.value * 0x1p-32, left.exponent + 32};
      row[c * n] = left, diagonal = up;
    }
  }
  for (int c = 0; c < b.cells; c++) matrices[(b.edge(table, chunk) + c) * b.cells + start] = fma(row[c * n].exponent, kLn2, log(row[c * n].value));
}

constexpr int kMostCells = 128;  // of a table in chunks

// Writes edges [table, chunk, cell]. Going forward they are the weights of the row before each chunk; going backward, those of
// the paths that leave its last row for the end. A block takes a table, and four lanes a cell.
KERNEL(dtw_scan, 4 * kMostCells, 1, double* __restrict__ edges, const double* __restrict__ matrices, Band b, int backward) {
  auto& vectors = shared<double[2][kMostCells]>();
  int cell = min(int(threadIdx.x / 4), b.cells - 1), lane = threadIdx.x % 4, table = blockIdx.x;
  bool writes = threadIdx.x == 4 * cell;
  if (writes) vectors[0][cell] = b.corner(cell);
  for (int step = 0; step + 1 < b.chunks; step++) {
    __syncthreads();
    int chunk = backward ? b.chunks - 1 - step : step;
    const double* matrix = matrices + b.edge(table, chunk) * b.cells;
    auto term = [&](int c) { return vectors[step % 2][c] + matrix[backward ? c * b.cells + cell : cell * b.cells + c]; };
    double top[1] = {-1e300}, other[1], sum[1] = {0};
#pragma unroll 9
    for (int c = lane; c < b.cells; c += 4) top[0] = fmax(top[0], term(c));
    for (int mask = 1; mask < 4; mask *= 2) exchange(other, top, mask), top[0] = fmax(top[0], other[0]);
#pragma unroll 3
    for (int c = lane; c < b.cells; c += 4) sum[0] += exp(term(c) - top[0]);
    sum_lanes(sum, 1, 4);
    if (writes) edges[b.edge(table, backward ? chunk - 1 : chunk + 1) + cell] = vectors[(step + 1) % 2][cell] = top[0] + log(sum[0]);
  }
}

// Visits the block's chunk by anti-diagonals, whose cells do not depend on each other.
template <class Visit>
DEVICE void sweep_chunk(const Band& b, bool backward, Visit visit) {
  int first = blockIdx.x * b.rows, rows = b.end(blockIdx.x) - first, diagonals = 2 * (rows - 1) + b.cells;
  for (int step = 0; step < diagonals; step++) {
    int diagonal = backward ? diagonals - 1 - step : step;
    for (int r = max(0, diagonal - b.cells + 2) / 2 + threadIdx.x; r <= min(rows - 1, diagonal / 2); r += blockDim.x) visit(first + r, diagonal - 2 * r);
    __syncthreads();
  }
}

// The grid is chunks × tables.
KERNEL(dtw_weights, kBlock, 1, double* weights, const double* distances, const double* edges, Band b) {
  int chunk = blockIdx.x, table = blockIdx.y;
  sweep_chunk(b, false, [&](int row, int cell) {
    auto above = [&](int c) -> double {
      if (c == b.cells) return -INFINITY;
      return row > chunk * b.rows ? weights[b.at(table, row - 1, c)] : chunk > 0 ? edges[b.edge(table, chunk) + c] : b.corner(c);
    };
    int at = b.at(table, row, cell);
    double p = above(cell), q = above(cell + 1), r = cell > 0 ? weights[at - 1] : -INFINITY, top = fmax(fmax(p, q), fmax(r, -1e300));
    weights[at] = top + log(exp(p - top) + exp(q - top) + exp(r - top)) - distances[at];
  });
}

KERNEL(dtw_divergence, kBlock, 1, float* out, const double* weights, Band b) {
  if (threadIdx.x == 0) *out = (b.total(weights, 1) + b.total(weights, 2)) / 2 - b.total(weights, 0);
}

// Finds the share of all paths that cross each cell, from those of the three cells after it. The grid is chunks × tables.
KERNEL(dtw_shares, kBlock, 1, double* shares, const double* weights, const double* distances, const double* edges, Band b) {
  int chunk = blockIdx.x, table = blockIdx.y;
  sweep_chunk(b, true, [&](int row, int cell) {
    int at = b.at(table, row, cell);
    auto through = [&](int next) { return distances[next] == INFINITY ? 0 : shares[next] * exp(weights[at] - weights[next] - distances[next]); };
    double share = cell + 1 < b.cells ? through(at + 1) : 0;
    if (row + 1 < b.end(chunk))
      share += through(at + b.cells) + (cell > 0 ? through(at + b.cells - 1) : 0);
    else
      share += exp(weights[at] + (chunk + 1 < b.chunks ? edges[b.edge(table, chunk) + cell] : b.corner(cell)) - b.total(weights, table));
    shares[at] = share;
  });
}

// The second table is symmetric, so half of its gradient is that by its columns. A thread takes one of n samples.
KERNEL(dtw_gradient, kBlock, 1, int n, float* d_sent, const double* shares, Sounds sounds, Band b, const float* gradient) {
  int i = thread_index(), column = i / sounds.frame;
  if (i >= n) return;
  double sum = 0;
  for (int row = max(0, column - b.band); row <= min(b.frames - 1, column + b.band); row++) {
    auto pull = [&](int table) { return shares[b.at(table, row, column - row + b.band)] * sounds.difference(table, row, column, i % sounds.frame); };
    sum += pull(0) - pull(1);
  }
  d_sent[i] = 2 * sum * *gradient;
}
