// Hemalux's laser board, for the Arduino Uno and Nano (ATmega328P at 16 MHz).
//
// The laser is dark unless a host keeps asking for light. Only ON lights it, and every fault
// ends in darken(). Hemalux's docs/hardware.md has the wiring and the protocol.

#include <avr/eeprom.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/crc16.h>

#if !defined(__AVR_ATmega328P__) || F_CPU != 16000000L
#error "This sketch drives the ATmega328P's timer directly. Choose the Arduino Uno or Nano."
#endif

const uint8_t PROTOCOL_VERSION = 1;
const uint32_t BAUD = 115200;

const uint8_t LASER_PIN = 9;  // Timer 1's output A. Never 13, which the bootloader blinks.
const uint8_t LID_PIN = 2;    // A shut lid grounds it, so a broken wire reads as open.
const uint8_t DETECTOR_PIN = A0;

const uint16_t LEASE_MS = 400;
const uint16_t MAX_ON_MS = 20000;
const uint16_t REST_MS = 800;
const uint8_t LINE_GAP_MS = 50;

const uint16_t FULL_SCALE_MV = 5000;
const uint8_t DETECTOR_SAMPLES = 16;

// Only this value waives the lid switch. A blank EEPROM, or another sketch's data, does not.
const uint16_t NO_LID_SWITCH = 0x4C58;
uint16_t *const LID_SETTING = 0;

// Times are compared only as unsigned differences, which stay right when millis() wraps.
bool lit = false;
const char *whyDark = "RESET";
uint32_t switchedAtMs = 0;
uint32_t renewedAtMs = 0;
uint32_t spentMs = 0;  // lit time since the last rest, up to switchedAtMs
bool lidFitted = true;

char line[24];
uint8_t lineLength = 0;
bool lineDamaged = false;
uint32_t heardAtMs = 0;

char reply[40];

// ---- The laser

// Between off and full, 9-bit fast PWM at 31.25 kHz. analogWrite's 490 Hz would put stripes on
// a rolling shutter's frames.
void drive(uint8_t level) {
  TCCR1A = _BV(WGM11);  // stopped, and parted from the pin
  TCCR1B = _BV(WGM12);
  digitalWrite(LASER_PIN, level == 255 ? HIGH : LOW);
  if (level == 0 || level == 255) return;
  OCR1A = 2 * level;
  TCCR1A |= _BV(COM1A1);
  TCCR1B |= _BV(CS10);
}

void darken(const char *why) {
  drive(0);
  if (!lit) return;  // keep the first cause, which is the one that the host needs
  uint32_t now = millis();
  spentMs += now - switchedAtMs;
  switchedAtMs = now;
  whyDark = why;
  lit = false;
}

bool lidOpen() { return digitalRead(LID_PIN) == HIGH; }

void enforceLimits() {
  uint32_t now = millis();
  if (!lit) {
    if (now - switchedAtMs >= REST_MS) spentMs = 0;
  } else if (lidFitted && lidOpen()) {
    darken("LID");
  } else if (spentMs + (now - switchedAtMs) >= MAX_ON_MS) {
    darken("CAP");
  } else if (now - renewedAtMs >= LEASE_MS) {
    darken("LAPSED");
  }
}

uint16_t detectorMillivolts() {
  uint32_t sum = 0;
  for (uint8_t i = 0; i < DETECTOR_SAMPLES; i++) sum += analogRead(DETECTOR_PIN);
  return sum * FULL_SCALE_MV / (1023UL * DETECTOR_SAMPLES);
}

// ---- Requests. Each one leaves its answer in `reply`, after the request's number.

void say(const char *word) {
  strlcat(reply, " ", sizeof reply);
  strlcat(reply, word, sizeof reply);
}

void sayNumber(uint16_t number) {
  char digits[6];
  say(utoa(number, digits, 10));
}

void refuse(const char *why) {
  darken(why);
  say("ERR");
  say(why);
}

void switchOn(uint8_t level) {
  if (lidFitted && lidOpen()) return refuse("LID");
  if (spentMs >= MAX_ON_MS) return refuse("CAP");
  renewedAtMs = millis();
  if (!lit) switchedAtMs = renewedAtMs;
  lit = true;
  drive(level);
  say("OK");
}

void renew() {
  if (!lit) return refuse(whyDark);
  renewedAtMs = millis();
  say("OK");
  sayNumber(detectorMillivolts());
}

void reportState() {
  say("OK");
  sayNumber(lit);
  sayNumber(lidOpen());
  sayNumber(lidFitted);
  sayNumber(detectorMillivolts());
}

void recordLid(bool fitted) {
  darken("OFF");
  eeprom_update_word(LID_SETTING, fitted ? 0xFFFF : NO_LID_SWITCH);
  lidFitted = fitted;
  say("OK");
}

// The value of one to three digits that are the whole of `text`, or -1.
int16_t parseNumber(const char *text) {
  size_t digits = strspn(text, "0123456789");
  return digits >= 1 && digits <= 3 && !text[digits] ? atoi(text) : -1;
}

void obey(const char *request) {
  int16_t level = strncmp(request, "ON ", 3) ? -1 : parseNumber(request + 3);
  if (level >= 1 && level <= 255) {
    switchOn(level);
  } else if (!strcmp(request, "KEEP")) {
    renew();
  } else if (!strcmp(request, "OFF")) {
    darken("OFF");
    say("OK");
  } else if (!strcmp(request, "STATE")) {
    reportState();
  } else if (!strcmp(request, "HELLO")) {
    darken("OFF");  // a new host must not inherit the last one's light
    say("OK HEMALUX");
    sayNumber(PROTOCOL_VERSION);
  } else if (!strcmp(request, "LID 0") || !strcmp(request, "LID 1")) {
    recordLid(request[4] == '1');
  } else {
    darken("NOISE");
    say("ERR UNKNOWN");
  }
}

// ---- Lines: "<number> <words>*<CRC-16/XMODEM, in four upper-case hex digits>\n"

void writeChecksum(const char *text, char *hex) {
  uint16_t crc = 0;
  while (*text) crc = _crc_xmodem_update(crc, *text++);
  for (int8_t i = 3; i >= 0; i--, crc >>= 4) hex[i] = "0123456789ABCDEF"[crc & 15];
  hex[4] = 0;
}

void sendReply() {
  char ending[7] = "*";
  writeChecksum(reply, ending + 1);
  strcat(ending, "\n");
  // Serial.print would wait for room, and nothing may hold up the loop. The host asks again.
  if (size_t(Serial.availableForWrite()) < strlen(reply) + strlen(ending)) return;
  Serial.print(reply);
  Serial.print(ending);
}

// Answers the line, or returns false if it is not a whole, undamaged request.
bool answerLine() {
  if (lineLength && line[lineLength - 1] == '\r') lineLength--;
  line[lineLength] = 0;
  char *star = strchr(line, '*');
  if (!star) return false;
  *star = 0;
  char expected[5];
  writeChecksum(line, expected);
  char *space = strchr(line, ' ');
  if (strcmp(star + 1, expected) || !space) return false;
  *space = 0;
  if (parseNumber(line) < 0) return false;
  strcpy(reply, line);
  obey(space + 1);
  sendReply();
  return true;
}

void endLine(bool understood) {
  if (!understood) darken("NOISE");
  lineLength = 0;
  lineDamaged = false;
}

void hear(uint8_t received) {
  heardAtMs = millis();
  bool isText = (received >= ' ' && received <= '~') || received == '\r';
  if (received == '\n') {
    endLine(!lineDamaged && answerLine());
  } else if (isText && lineLength < sizeof line - 1) {
    line[lineLength++] = received;
  } else {
    lineDamaged = true;
    darken("NOISE");
  }
}

// ---- The watchdog

// The Nano's old bootloader never stops a watchdog that has reset the chip, and so resets for
// ever. This interrupt comes first and restarts the sketch without passing through it. If
// interrupts are stuck too, the next time-out does reset the chip, which lets go of the pin.
ISR(WDT_vect) {
  drive(0);
  wdt_disable();
  UCSR0B = 0;
  asm volatile("jmp 0");
}

void startWatchdog() {
  wdt_enable(WDTO_120MS);
  WDTCSR |= _BV(WDIE);
}

void setup() {
  MCUSR = 0;
  wdt_disable();
  drive(0);
  pinMode(LASER_PIN, OUTPUT);
  pinMode(LID_PIN, INPUT_PULLUP);
  lidFitted = eeprom_read_word(LID_SETTING) != NO_LID_SWITCH;
  set_sleep_mode(SLEEP_MODE_IDLE);
  // A reset forgets the time spent, so it has to cost a rest, or it would get round the cap.
  while (millis() < REST_MS) sleep_mode();
  Serial.begin(BAUD);
  startWatchdog();
}

// One byte a pass, so that no flood of input comes between two checks of the limits.
void loop() {
  wdt_reset();
  enforceLimits();
  if (Serial.available()) {
    hear(Serial.read());
  } else if ((lineLength || lineDamaged) && millis() - heardAtMs >= LINE_GAP_MS) {
    endLine(false);
  } else {
    sleep_mode();  // until the next byte or millisecond
  }
}
