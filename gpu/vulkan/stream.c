#include "gpu/vulkan/stream.h"

#include <string.h>

constexpr int REGION_BYTES = MAX_LAUNCHES * ARGUMENT_BYTES; // the arguments of one submission
constexpr int ARGUMENT_ALIGNMENT = 256;
constexpr int MAX_GROUPS_ACROSS = 65535;
constexpr int SUBMISSION_THREADS = 1 << 25; // some tens of milliseconds

static const VkPipelineStageFlags COMPUTE = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
static const VkAccessFlags SHADER_ACCESS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;

static void create_submission(Stream *stream, Submission *submission) {
    Context *context = stream->context;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    .queueFamilyIndex = context->queue_family};
    if (!VK_CHECK(context, vkCreateCommandPool, context->device, &pool, nullptr, &submission->pool))
        return;
    VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = submission->pool,
                                          .commandBufferCount = 1};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = MAX_LAUNCHES + 1};
    (void)(VK_CHECK(context, vkAllocateCommandBuffers, context->device, &buffer,
                    &submission->upload) &&
           VK_CHECK(context, vkAllocateCommandBuffers, context->device, &buffer,
                    &submission->work) &&
           VK_CHECK(context, vkCreateFence, context->device, &fence, nullptr, &submission->fence) &&
           stream->profile &&
           VK_CHECK(context, vkCreateQueryPool, context->device, &queries, nullptr,
                    &submission->timestamps));
}

void stream_create(Stream *stream, Context *context, const Buffer *texels, bool profile) {
    stream->context = stream->pipelines.context = context;
    stream->profile = profile && context->tick_seconds > 0;
    int64_t bytes = (int64_t)SUBMISSIONS * REGION_BYTES;
    if (!VK_CHECK(context, buffer_create, context, &stream->host_arguments, bytes, ON_HOST) ||
        !VK_CHECK(context, buffer_create, context, &stream->arguments, bytes, ON_DEVICE))
        return;
    pipelines_create(&stream->pipelines, &stream->arguments, texels);
    for (int i = 0; i < SUBMISSIONS; i++)
        create_submission(stream, &stream->submissions[i]);
}

void stream_destroy(Stream *stream) {
    Context *context = stream->context;
    if (!context)
        return;
    vkDeviceWaitIdle(context->device);
    for (int i = 0; i < SUBMISSIONS; i++) {
        vkDestroyQueryPool(context->device, stream->submissions[i].timestamps, nullptr);
        vkDestroyFence(context->device, stream->submissions[i].fence, nullptr);
        vkDestroyCommandPool(context->device, stream->submissions[i].pool, nullptr);
    }
    pipelines_destroy(&stream->pipelines);
    buffer_destroy(context, &stream->arguments);
    buffer_destroy(context, &stream->host_arguments);
}

static void barrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkAccessFlags written,
                    VkPipelineStageFlags after, VkAccessFlags used) {
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, used};
    vkCmdPipelineBarrier(commands, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

static void collect_times(Stream *stream, const Submission *submission) {
    Context *context = stream->context;
    uint64_t ticks[MAX_LAUNCHES + 1];
    if (!VK_CHECK(context, vkGetQueryPoolResults, context->device, submission->timestamps, 0,
                  submission->launch_count + 1, sizeof ticks, ticks, sizeof ticks[0],
                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT))
        return;
    for (int i = 0; i < submission->launch_count; i++) {
        double seconds = (double)(ticks[i + 1] - ticks[i]) * context->tick_seconds;
        submission->launched[i]->seconds += seconds;
        submission->launched[i]->launches++;
        stream->busy_seconds += seconds;
    }
}

// Waits for a submission, if it is in flight, and makes it ready for another use.
static void retire(Stream *stream, Submission *submission) {
    Context *context = stream->context;
    if (!submission->pending || !VK_CHECK(context, vkWaitForFences, context->device, 1,
                                          &submission->fence, VK_TRUE, UINT64_MAX))
        return;
    if (stream->profile)
        collect_times(stream, submission);
    submission->pending = false;
    submission->threads = submission->argument_bytes = submission->launch_count = 0;
    (void)(VK_CHECK(context, vkResetFences, context->device, 1, &submission->fence) &&
           VK_CHECK(context, vkResetCommandPool, context->device, submission->pool, 0));
}

static bool begin(Context *context, VkCommandBuffer commands) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return VK_CHECK(context, vkBeginCommandBuffer, commands, &info);
}

static uint32_t region_start(const Stream *stream) {
    return (uint32_t)(stream->submitted % SUBMISSIONS) * REGION_BYTES;
}

static Submission *recording(Stream *stream) {
    return &stream->submissions[stream->submitted % SUBMISSIONS];
}

static void stamp(const Submission *submission) {
    if (submission->timestamps)
        vkCmdWriteTimestamp(submission->work, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                            submission->timestamps, submission->launch_count);
}

void stream_launch(Stream *stream, const Launch *launch) {
    Submission *submission = recording(stream);
    retire(stream, submission);
    Pipeline *pipeline = pipelines_get(&stream->pipelines, &launch->kernel);
    bool first = submission->launch_count == 0;
    if (!pipeline || (first && !begin(stream->context, submission->work)))
        return;
    VkCommandBuffer work = submission->work;
    if (first && stream->profile) {
        vkCmdResetQueryPool(work, submission->timestamps, 0, MAX_LAUNCHES + 1);
        stamp(submission);
    }

    uint32_t offset = region_start(stream) + submission->argument_bytes;
    char *arguments = (char *)stream->host_arguments.mapped + offset;
    memcpy(arguments, launch->head, launch->head_bytes);
    memcpy(arguments + launch->head_bytes, launch->body, launch->body_bytes);
    uint32_t bytes = (uint32_t)(launch->head_bytes + launch->body_bytes);
    submission->argument_bytes += (bytes + ARGUMENT_ALIGNMENT - 1) & -ARGUMENT_ALIGNMENT;

    if (!launch->overlaps)
        barrier(work, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT, COMPUTE, SHADER_ACCESS);
    if (first || submission->launched[submission->launch_count - 1] != pipeline)
        vkCmdBindPipeline(work, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
    vkCmdBindDescriptorSets(work, VK_PIPELINE_BIND_POINT_COMPUTE, stream->pipelines.layout, 0, 1,
                            &stream->pipelines.set, 1, &offset);
    int64_t down = (launch->groups + MAX_GROUPS_ACROSS - 1) / MAX_GROUPS_ACROSS;
    vkCmdDispatch(work, (uint32_t)((launch->groups + down - 1) / down), (uint32_t)down, 1);
    submission->launched[submission->launch_count++] = pipeline;
    stamp(submission);

    submission->threads += launch->groups * launch->kernel.width * launch->kernel.rows;
    if (submission->launch_count == MAX_LAUNCHES || submission->threads >= SUBMISSION_THREADS)
        stream_flush(stream);
}

int64_t stream_flush(Stream *stream) {
    Context *context = stream->context;
    Submission *submission = recording(stream);
    if (submission->pending || submission->launch_count == 0 || !begin(context, submission->upload))
        return stream->submitted;

    // Kernels would wait for arguments in host memory at every launch.
    VkBufferCopy region = {region_start(stream), region_start(stream), submission->argument_bytes};
    vkCmdCopyBuffer(submission->upload, stream->host_arguments.handle, stream->arguments.handle, 1,
                    &region);
    barrier(submission->upload, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
            COMPUTE, VK_ACCESS_UNIFORM_READ_BIT);
    barrier(submission->work, COMPUTE, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
            VK_ACCESS_HOST_READ_BIT);
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 2,
                           .pCommandBuffers =
                               (VkCommandBuffer[]){submission->upload, submission->work}};
    submission->pending =
        VK_CHECK(context, vkEndCommandBuffer, submission->upload) &&
        VK_CHECK(context, vkEndCommandBuffer, submission->work) &&
        VK_CHECK(context, vkQueueSubmit, context->queue, 1, &submit, submission->fence);
    return ++stream->submitted;
}

void stream_wait(Stream *stream, int64_t ticket) {
    for (int64_t n = stream->submitted - SUBMISSIONS; n < ticket; n++)
        if (n >= 0)
            retire(stream, &stream->submissions[n % SUBMISSIONS]);
}

void stream_finish(Stream *stream) {
    stream_wait(stream, stream_flush(stream));
}
