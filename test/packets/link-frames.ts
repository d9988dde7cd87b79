import { be16, be32, ethernet, hex, join, u16, u32, zeros } from './build.js';

/** An IPv4 packet under each link layer: a name, the link type and the frame. */
export function linkFrames(ip) {
  const pppoe = join(hex('1100 0001'), be16(ip.length + 2), hex('0021'), ip);
  const snap = join(hex('AAAA03 000000 0800'), ip);
  const addresses = hex('0000 020000000001 020000000002 020000000003 0000');
  const wifi = join(hex('0801'), addresses, snap);
  const qosWifi = (gap) => join(hex('8802'), addresses, zeros(2 + gap), snap);
  const pktap = (linkType, frame) => join(u32(108), u32(1), u32(linkType), 'en0', zeros(93), frame);
  return [
    ['padded Ethernet', 1, join(ethernet(ip), zeros(13))],
    ['two VLAN tags', 1, ethernet(ip, '88A8 0001 8100 0002 0800')],
    ['PPPoE', 1, ethernet(pppoe, '8864')],
    ['PPPoE in a VLAN', 1, ethernet(pppoe, '8100 0007 8864')],
    ['PPPoE alone', 51, pppoe],
    ['two MPLS labels', 1, ethernet(ip, '8847 00010040 00020140')],
    ['802.3 with SNAP', 1, ethernet(snap, be16(snap.length).toString('hex'))],
    ['PPP', 9, join(hex('FF03 0021'), ip)],
    ['compressed PPP', 9, join(hex('21'), ip)],
    ['PPP with a direction', 204, join(hex('01 FF03 0021'), ip)],
    ['loopback', 0, join(u32(2), ip)],
    ['raw IPv4', 228, ip],
    ['cooked', 113, join(zeros(14), hex('0800'), ip)],
    ['cooked PPPoE', 113, join(zeros(14), hex('8864'), pppoe)],
    ['cooked v2', 276, join(hex('0800'), zeros(18), ip)],
    ['Wi-Fi', 105, wifi],
    ['radiotap', 127, join(hex('0000 0800 00000000'), qosWifi(0))],
    ['radiotap with padding', 127, join(hex('0000 1100 03000000'), zeros(8), hex('20'), qosWifi(2))],
    ['Prism', 119, join(u32(0x44), u32(144), zeros(136), wifi)],
    ['AVS', 163, join(be32(0x80211001), be32(64), zeros(56), wifi)],
    ['PPI', 192, join(hex('0000'), u16(8), u32(105), wifi)],
    ['PKTAP', 258, pktap(1, ethernet(ip))],
    ['PKTAP as macOS numbers it', 149, pktap(1, ethernet(ip))],
    ['PKTAP of a mobile link', 258, pktap(12, ip)],
    ['NFLOG', 239, join(hex('02000000'), u16(5), u16(10), zeros(4), u16(4 + ip.length), u16(9), ip)],
    ['pflog', 117, join([61, 2], zeros(62), ip)],
  ];
}
