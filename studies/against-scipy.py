import numpy as np
from scipy.stats import gaussian_kde


def fit(data, options):
    estimate = gaussian_kde(data["z"], options["bandwidth"])
    bandwidth = np.sqrt(estimate.covariance[0, 0])
    x = np.linspace(data["z"].min() - 5 * bandwidth, data["z"].max() + 5 * bandwidth, 400)
    return {"x": x, "density": estimate(x), "bandwidth": bandwidth}
