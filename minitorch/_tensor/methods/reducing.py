"""The methods that reduce, scan and sort along dimensions."""

from ...ops.linalg import spectrogram
from ...ops.neural import softmax
from ...ops.reduction import calculus, counting, extremes, norms, product, quantiles, scan, sorting, statistics, sums


class ReducingMethods:
    sum = sums.sum
    nansum = sums.nansum
    mean = sums.mean
    nanmean = sums.nanmean
    logsumexp = sums.logsumexp
    all = sums.all
    any = sums.any
    count_nonzero = sums.count_nonzero

    max = extremes.max
    min = extremes.min
    amax = extremes.amax
    amin = extremes.amin
    aminmax = extremes.aminmax
    argmax = extremes.argmax
    argmin = extremes.argmin

    var = statistics.var
    std = statistics.std
    median = statistics.median
    nanmedian = statistics.nanmedian
    mode = statistics.mode
    cov = statistics.cov
    corrcoef = statistics.corrcoef

    quantile = quantiles.quantile
    nanquantile = quantiles.nanquantile

    prod = product.prod
    cumsum = scan.cumsum
    cumsum_ = scan.cumsum_
    cumprod = scan.cumprod
    cumprod_ = scan.cumprod_
    cummax = scan.cummax
    cummin = scan.cummin
    logcumsumexp = scan.logcumsumexp
    diff = calculus.diff
    stft = spectrogram.stft
    istft = spectrogram.istft

    sort = sorting.sort
    argsort = sorting.argsort
    msort = sorting.msort
    topk = sorting.topk
    kthvalue = sorting.kthvalue

    unique = counting.unique
    unique_consecutive = counting.unique_consecutive
    bincount = counting.bincount
    histc = counting.histc
    histogram = counting.histogram

    norm = norms.norm
    dist = norms.dist
    renorm = norms.renorm
    renorm_ = norms.renorm_

    log_softmax = softmax.log_softmax
    softmax = softmax.softmax
