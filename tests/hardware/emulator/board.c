/* An ATmega328P on simavr, wired as in docs/hardware.md, with its UART on a pseudo-terminal.
 *
 * Usage: board SKETCH.hex [BOOTLOADER.hex]
 *
 * It takes "command a b" lines on stdin, and answers each with the state of the laser's pin.
 * Unless paced, time passes only on "run" and while the UART is busy, so the load on the
 * computer cannot change what a test sees.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <avr_adc.h>
#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_hex.h>

enum { HZ = 16000000, CYCLES_A_MS = HZ / 1000, CYCLES_A_BYTE = 1500, QUIET_MS = 8 };
enum { DDRB = 0x24, PORTB = 0x25, PIND = 0x29, PORTD = 0x2B, MCUSR = 0x54, WDTCSR = 0x60 };
enum { LASER = 1 << 1, LID = 1 << 2, PORF = 1 << 0, EXTRF = 1 << 1 };
enum { WDE = 1 << 3, WDIE = 1 << 6, WDIF = 1 << 7 };
enum { SPARE_FLASH = 0x7000 };

static avr_t *avr;
static int powered, paced, lid_open, board_end = -1, host_end = -1;
static char port_name[64] = "-";
static double paced_to_s;

static uint8_t inbox[256];
static int inbox_size, inbox_next;
static avr_cycle_count_t uart_used_at;

static int high;
static unsigned long long rises, high_cycles, last_high, sampled_at;

static double wall_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void set_laser(int now_high) {
  if (high) {
    high_cycles += avr->cycle - sampled_at;
    last_high = avr->cycle;
  }
  rises += now_high && !high;
  high = now_high;
  sampled_at = avr->cycle;
}

static void pin_changed(avr_irq_t *irq, uint32_t value, void *unused) { set_laser(value & 1); }

static void skip_sleep(avr_t *chip, avr_cycle_count_t cycles) {}

static void step(void) {
  /* An open switch is a loose wire: only the sketch's own pull-up makes it read high. */
  avr->data[PIND] = (avr->data[PIND] & ~LID) | (lid_open ? avr->data[PORTD] & LID : 0);
  /* The chip resets if a watchdog interrupt is still unserved at the next time-out. simavr
   * would go on raising it. */
  if ((avr->data[WDTCSR] & (WDIF | WDE)) == (WDIF | WDE) && !avr->sreg[S_I])
    avr->data[WDTCSR] &= ~WDIE;
  int state = avr_run(avr);
  if (state == cpu_Crashed || state == cpu_Done) {
    fprintf(stderr, "The sketch crashed at %#x.\n", avr->pc);
    exit(1);
  }
  /* A reset lets go of the pin without a word to its listeners. */
  if (high && !((avr->data[DDRB] | avr->data[PORTB]) & LASER)) set_laser(0);
}

static avr_cycle_count_t receive_byte(avr_t *chip, avr_cycle_count_t when, void *unused) {
  if (inbox_next == inbox_size) return 0;
  avr_irq_t *input = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);
  avr_raise_irq(input, inbox[inbox_next++]);
  uart_used_at = avr->cycle;
  return when + CYCLES_A_BYTE;
}

/* As with a USB bridge, bytes that the host leaves unread are lost once its buffer is full. */
static void send_byte(avr_irq_t *irq, uint32_t value, void *unused) {
  uint8_t byte = value;
  uart_used_at = avr->cycle;
  ssize_t sent = write(board_end, &byte, 1);
  (void)sent;
}

/* Plays all that the host has written into the UART, and runs until the board has answered. */
static void serve_host(void) {
  while (powered && (inbox_size = read(board_end, inbox, sizeof inbox)) > 0) {
    avr_cycle_count_t fed_at = 0;
    for (inbox_next = 0; inbox_next < inbox_size; step()) {
      /* Start the feed, and start it again if a reset has cancelled its timer. */
      if (fed_at && uart_used_at > fed_at) fed_at = uart_used_at;
      if (fed_at && avr->cycle < fed_at + 2 * CYCLES_A_BYTE) continue;
      avr_cycle_timer_register(avr, CYCLES_A_BYTE, receive_byte, NULL);
      fed_at = avr->cycle;
    }
    if (inbox_size < (int)sizeof inbox)
      while (avr->cycle < uart_used_at + QUIET_MS * CYCLES_A_MS) step();
  }
  inbox_next = inbox_size = 0;
}

static void run_for(avr_cycle_count_t cycles) {
  avr_cycle_count_t end = avr->cycle + cycles;
  if (!powered) avr->cycle = end;
  while (avr->cycle < end) step();
}

static void reset(int cause) {
  avr_reset(avr);
  avr->data[MCUSR] = cause;
  uint32_t no_echo_or_dozing = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_or_dozing);
  set_laser(0);
}

static void plug(void) {
  struct termios raw = {0};
  cfmakeraw(&raw);
  if (openpty(&board_end, &host_end, port_name, &raw, NULL)) {
    perror("openpty");
    exit(1);
  }
  fcntl(board_end, F_SETFL, O_NONBLOCK);
  powered = 1;
  reset(PORF);
}

static void unplug(void) {
  close(board_end);
  close(host_end);
  board_end = host_end = -1;
  powered = 0;
  set_laser(0);
}

/* Sends the sketch into an endless loop, as a bug or a glitch might. */
static void hang(int interrupts) {
  uint8_t jump_to_self[] = {0xFF, 0xCF};
  while (avr->state != cpu_Sleeping) step();
  avr_loadcode(avr, jump_to_self, sizeof jump_to_self, SPARE_FLASH);
  avr->pc = SPARE_FLASH;
  avr->state = cpu_Running;
  avr->sreg[S_I] = interrupts;
}

static void poke(int address, uint32_t value) {
  while (avr->state != cpu_Sleeping) step();
  for (int i = 0; i < 4; i++) avr->data[address + i] = value >> 8 * i;
}

static void obey(const char *command, long long a, long long b) {
  if (!strcmp(command, "run")) run_for(a);
  if (!strcmp(command, "pace")) paced = a, paced_to_s = wall_s() - (double)avr->cycle / HZ;
  if (!strcmp(command, "lid")) lid_open = a;
  if (!strcmp(command, "plug")) plug();
  if (!strcmp(command, "unplug")) unplug();
  if (!strcmp(command, "reset")) reset(EXTRF);
  if (!strcmp(command, "hang")) hang(a);
  if (!strcmp(command, "poke")) poke(a, b);
  if (!strcmp(command, "detector"))
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), a);
}

static uint32_t flash(const char *path) {
  ihex_chunk_p chunks;
  int count = read_ihex_chunks(path, &chunks);
  if (count <= 0) exit(1);
  for (int i = 0; i < count; i++)
    avr_loadcode(avr, chunks[i].data, chunks[i].size, chunks[i].baseaddr);
  return chunks[0].baseaddr;
}

int main(int count, char **arguments) {
  FILE *answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO); /* simavr prints notes of its own */
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr->frequency = HZ;
  avr->vcc = avr->avcc = avr->aref = 5000;
  avr->sleep = skip_sleep;
  flash(arguments[1]);
  if (count > 2) avr->reset_pc = flash(arguments[2]);
  avr_irq_register_notify(
      avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), send_byte, NULL);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), 1), pin_changed, NULL);

  for (;;) {
    struct pollfd ready[] = {{STDIN_FILENO, POLLIN, 0}, {board_end, POLLIN, 0}};
    poll(ready, 2, paced ? 2 : -1);
    double behind = (wall_s() - paced_to_s) * HZ - avr->cycle;
    if (paced && behind > 0) run_for(behind);
    serve_host();
    if (!ready[0].revents) continue;
    char text[80], command[16];
    long long a, b;
    if (!fgets(text, sizeof text, stdin) || sscanf(text, "%15s %lld %lld", command, &a, &b) != 3)
      return 0;
    obey(command, a, b);
    set_laser(high);
    fprintf(answers, "%s %llu %d %d %llu %llu %llu\n", port_name, (unsigned long long)avr->cycle,
            high, powered && avr->data[DDRB] & LASER, rises, high_cycles, last_high);
    fflush(answers);
  }
}
