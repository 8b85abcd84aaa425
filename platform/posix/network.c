#include "platform.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

intptr_t poise_os_listen(int *port, int backlog, const char **why)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, (struct sockaddr *)&address, size) || listen(listener, backlog) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        *why = errno == EADDRINUSE ? "it is in use" : strerror(errno);
        if (listener >= 0)
            close(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

bool poise_os_has_input(intptr_t socket)
{
    return poll(&(struct pollfd){(int)socket, POLLIN}, 1, 0) > 0;
}

bool poise_os_secret(void *bytes, size_t count)
{
    return getentropy(bytes, count) == 0;
}
