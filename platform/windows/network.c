#include "platform.h"

#include <winsock2.h>

#include <bcrypt.h>

intptr_t poise_os_listen(int *port, int backlog, const char **why)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)*port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int size = sizeof address;
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    const SOCKET listener = socket(AF_INET, SOCK_STREAM, 0);
    // Without this option, another program could take the port over.
    if (listener == INVALID_SOCKET ||
        setsockopt(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&(int){1},
                   sizeof(int)) ||
        bind(listener, (struct sockaddr *)&address, size) || listen(listener, backlog) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        *why = WSAGetLastError() == WSAEADDRINUSE ? "it is in use" : "Windows does not allow it";
        closesocket(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return (intptr_t)listener;
}

bool poise_os_has_input(intptr_t socket)
{
    return select(0, &(fd_set){1, {(SOCKET)socket}}, NULL, NULL, &(struct timeval){0}) > 0;
}

bool poise_os_secret(void *bytes, size_t count)
{
    return BCryptGenRandom(NULL, bytes, (ULONG)count, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}
