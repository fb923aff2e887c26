/* OpenCV as a peer, on one thread and on all, with its intermediate images allocated once. */
#include "tools/bench/job.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace
{

template <typename Call> void add(std::vector<Contestant> &contestants, Call call)
{
    for (int threads : {1, int(core_count())}) {
        contestants.push_back(contestant("OpenCV", call));
        contestants.back().enter = [threads] { cv::setNumThreads(threads); };
    }
}

cv::Mat input(const Job &job, int type)
{
    return {int(job.h), int(job.w), type, job.in};
}

cv::Mat output(const Job &job, int type)
{
    return {int(job.out_h), int(job.out_w), type, job.out};
}

} // namespace

void add_opencv(const Job &job, std::vector<Contestant> &contestants)
{
    if (job.kind == Kind::RESIZE) {
        add(contestants, [src = input(job, CV_32FC4), dst = output(job, CV_8UC3), small = cv::Mat(),
                          bytes = cv::Mat()]() mutable {
            cv::resize(src, small, dst.size(), 0, 0, cv::INTER_NEAREST);
            small.convertTo(bytes, CV_8U, 255);
            cv::cvtColor(bytes, dst, cv::COLOR_RGBA2BGR);
        });
    } else if (job.kind == Kind::TRANSPOSE) {
        add(contestants, [src = input(job, CV_32F), dst = output(job, CV_32F)]() mutable {
            cv::transpose(src, dst);
        });
    } else if (job.kind == Kind::BLUR) {
        add(contestants, [src = input(job, CV_8U), dst = output(job, CV_8U)]() mutable {
            cv::GaussianBlur(src, dst, {5, 5}, 0, 0, cv::BORDER_REPLICATE);
        });
    } else if (job.kind == Kind::HISTOGRAM) {
        add(contestants, [src = input(job, CV_8U), out = static_cast<uint64_t *>(job.out),
                          counts = cv::Mat()]() mutable {
            const int channel = 0, bins = 256;
            const float range[] = {0, 256}, *ranges = range;
            cv::calcHist(&src, 1, &channel, cv::noArray(), counts, 1, &bins, &ranges);
            const float *found = counts.ptr<float>();
            for (int i = 0; i < bins; i++)
                out[i] = uint32_t(int32_t(found[i]));
        });
    } else if (job.kind == Kind::SUM) {
        add(contestants, [src = input(job, CV_32F), out = static_cast<float *>(job.out)] {
            *out = float(cv::sum(src)[0]);
        });
    }
}
