// How finely the deconvolution estimator tabulates and integrates. The host reads these too, to make room.
// Uses methods/density/phasors.wgsl

// The most that a subject's phasor turns between table entries, pi / 3. With MARGIN it gives an error under 3e-6.
const PHASE_STEP = 1.0471975511965976;
// The nodes of a panel, and the most that an integrand turns across one.
const NODES = 16u;
const PANEL_PHASE = 14.0;
// How much the growth of exp(u^2 v) counts against a panel, beside turning.
const GROWTH = 8.0;
// A nonnegative estimate's fine grid: its margin in radians of the slowest ripple, and its step in those of the fastest.
const RIPPLE_PHASE = 10.0;
const FINE_PHASE = 0.08;
