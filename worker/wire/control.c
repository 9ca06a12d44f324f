#include "worker/wire/control.h"

#include <errno.h>
#include <sys/socket.h>

const char *const gb_seal_names[] = {"auto", "strict", "filter", NULL};
const char *const gb_layer_names[] = {"userns", "netns", "mountns", "pidns",
                                      "ipcns",  "utsns", "nobody",  NULL};

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
} attachments;

ssize_t gb_socket_send(int socket, gb_bytes bytes, int fd)
{
    attachments room = {0};
    struct iovec piece = {(void *)bytes.data, bytes.size};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (fd >= 0) {
        message.msg_control = room.bytes;
        message.msg_controllen = CMSG_SPACE(sizeof fd);
        room.alignment = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&room.alignment), &fd, sizeof fd);
    }
    ssize_t sent;
    do
        sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent;
}

ssize_t gb_socket_receive(int socket, void *to, size_t capacity, int *ret_fd, pid_t *ret_sender)
{
    attachments room;
    struct iovec piece = {to, capacity};
    struct msghdr message = {
        .msg_iov = &piece,
        .msg_iovlen = 1,
        .msg_control = room.bytes,
        .msg_controllen = sizeof room.bytes,
    };
    ssize_t size;
    do
        size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    while (size < 0 && errno == EINTR);
    *ret_fd = -1;
    if (size < 0)
        return size;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_RIGHTS)
            memcpy(ret_fd, CMSG_DATA(part), sizeof *ret_fd);
        if (part->cmsg_type == SCM_CREDENTIALS && ret_sender)
            memcpy(ret_sender, CMSG_DATA(part) + offsetof(struct ucred, pid), sizeof *ret_sender);
    }
    return size;
}
